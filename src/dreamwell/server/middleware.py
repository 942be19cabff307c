"""What every request passes through: the key, the limits, one shape of error, the audit log and the metrics.

Nothing is parsed for a caller without a key, and no handler runs before the whole body has been checked.
"""

import re
import secrets
import time
from dataclasses import dataclass, field

import msgspec
from anyio import CapacityLimiter, to_thread
from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput, Conflict, NotFound
from dreamwell.server import transcripts
from dreamwell.server.audit import AuditedAct, AuditLog, is_outage, log, log_fault
from dreamwell.server.keys import Forbidden, Key, KeyRight, Keyring, find_key
from dreamwell.server.memories import PathTaken, StaleMemory

MAX_BODY = 1024 * 1024
MAX_ADDRESS = 8192
MAX_NESTING = 32
UPLOADS = "/v1/transcripts"
MESSAGES = "/messages"
"""Under a store's path. Like an upload, its body may be large, and its reader checks it."""
PAGES = "/review"
"""The pages under this path ask for a key themselves, as a browser needs."""

_ID = re.compile(r"[a-z]{1,10}_[a-z0-9_]{1,32}|[0-9a-f-]{32,36}")
_KINDS: list[tuple[type[Exception], int, str]] = [
    (BadInput, 400, "invalid_request_error"),
    (Forbidden, 403, "permission_error"),
    (NotFound, 404, "not_found_error"),
    (PathTaken, 409, "memory_path_conflict_error"),
    (StaleMemory, 409, "memory_precondition_failed_error"),
    (Conflict, 409, "conflict_error"),
]


class Refusal(Exception):
    def __init__(self, status: int, message: str, type: str = "invalid_request_error") -> None:
        super().__init__(message)
        self.status, self.type = status, type


@dataclass
class ApiCall:
    """One request's caller, and what it touched."""

    database: Database
    audit: AuditLog
    key: Key
    action: str = ""
    stores: dict[str, None] = field(default_factory=dict)
    target: str | None = None
    erases: bool = False
    """If so, it is in the audit log before it is answered."""

    def need(self, store: str, *rights: KeyRight) -> None:
        """The answer is the same whether or not the store exists."""
        self.stores[store] = None
        if not all(self.key.may(right, store) for right in rights):
            # A dream may have granted it since the key was remembered.
            self.key.rights.update(find_key(self.database, self.key.id).rights)
            if lacking := [right for right in rights if not self.key.may(right, store)]:
                raise Forbidden(f"this key lacks the {lacking[0]} right on {store}")

    def need_admin(self, store: str | None = None) -> None:
        self.stores |= {store: None} if store else {}
        if not self.key.admin:
            raise Forbidden("this needs an admin key")


class Door:
    def __init__(
        self, app: ASGIApp, database: Database, audit: AuditLog, registry: CollectorRegistry
    ) -> None:
        self._app, self._database, self._audit = app, database, audit
        self._keys = Keyring(database)
        # A thread of its own, or under load each request would wait in the handlers' queue twice.
        self._looking = CapacityLimiter(1)
        self._requests = Counter(
            "dreamwell_requests", "Requests answered", ["action", "status"], registry=registry
        )
        self._seconds = Histogram(
            "dreamwell_request_seconds", "Time to answer", ["action"], registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or _is_open(scope):
            return await self._app(scope, receive, send)
        id, started, status = f"req_{secrets.token_hex(12)}", time.perf_counter(), 0

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"request-id", id.encode())]
                await self._record(scope, id, status, time.perf_counter() - started)
            await send(message)

        try:
            scope["call"] = ApiCall(self._database, self._audit, await self._key(dict(scope["headers"])))
            await self._app(scope, await _checked(scope, receive), answer)
        except Exception as error:
            if status:
                raise
            await _error(error, id)(scope, receive, answer)
        return None

    async def _key(self, headers: dict[bytes, bytes]) -> Key:
        scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            bearer = b""
        secret = (headers.get(b"x-api-key") or bearer).strip().decode("latin-1")
        key = self._keys.remembered(secret)
        if secret and not key:
            key = await to_thread.run_sync(self._keys.look_up, secret, limiter=self._looking)
        if not key:
            said = (
                "the key is unknown, expired or revoked"
                if secret
                else "give a key in x-api-key, or as a bearer"
            )
            raise Refusal(401, said, "authentication_error")
        return key

    async def _record(self, scope: Scope, id: str, status: int, seconds: float) -> None:
        call: ApiCall | None = scope.get("call")
        action = (call and call.action) or getattr(scope.get("route"), "name", "none")
        self._requests.labels(action, status).inc()
        self._seconds.labels(action).observe(seconds)
        line = {
            "event": "request",
            "id": id,
            "action": action,
            "status": status,
            "ms": round(seconds * 1000, 1),
        }
        if call:
            named = [value for name, value in scope.get("path_params", {}).items() if name != "store"]
            target, stores = _id(call.target or "".join(named)), [_id(store) for store in call.stores]
            line |= {"key": call.key.id, "stores": stores[:20], "target": target}
            for store in stores or [None]:
                self._audit.add(AuditedAct(time.time(), call.key.id, action, store, target, status))
        log(line)
        if call and call.erases and status == 200:
            await to_thread.run_sync(self._audit.flush)


def _is_open(scope: Scope) -> bool:
    return (scope["method"], scope["path"]) == ("GET", "/health") or f"{scope['path']}/".startswith(
        f"{PAGES}/"
    )


def _id(text: str) -> str | None:
    """What a caller put where an id belongs is recorded only if it looks like one."""
    return text if _ID.fullmatch(text) else None


async def _checked(scope: Scope, receive: Receive) -> Receive:
    """Read the whole body within its limit, and return a `receive` that gives it again."""
    address = scope["raw_path"] + scope["query_string"]
    if len(address) > MAX_ADDRESS:
        raise Refusal(414, f"the address is longer than {MAX_ADDRESS} bytes")
    if b"%00" in address:
        raise BadInput("the address holds a NUL character")
    if scope["method"] != "POST":
        return receive
    is_upload = scope["path"] == UPLOADS or scope["path"].endswith(MESSAGES)
    limit = transcripts.MAX_BYTES if is_upload else MAX_BODY
    size, parts, more = int(dict(scope["headers"]).get(b"content-length", 0)), bytearray(), True
    while more and max(size, len(parts)) <= limit:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise BadInput("the body was cut short")
        parts += message["body"]
        more = message.get("more_body", False)
    if max(size, len(parts)) > limit:
        raise Refusal(413, f"the body is larger than {limit >> 20} MB", "request_too_large")
    if parts and not is_upload:
        _check_json(parts)
        # curl labels every body a form.
        others = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope["headers"] = [*others, (b"content-type", b"application/json")]
    waiting: list[Message] = [{"type": "http.request", "body": bytes(parts)}]

    async def again() -> Message:
        return waiting.pop() if waiting else await receive()

    return again


def _check_json(body: bytearray) -> None:
    too_deep = BadInput(f"the body is nested more than {MAX_NESTING} levels deep")
    try:
        level = [msgspec.json.decode(body)]
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise BadInput(f"the body is not JSON in UTF-8: {error}") from error
    for _ in range(MAX_NESTING + 1):
        containers = [value for value in level if isinstance(value, dict | list)]
        if not containers:
            return
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
    raise too_deep


def _error(error: Exception, id: str) -> Response:
    message = str(error)
    if isinstance(error, Refusal):
        status, type = error.status, error.type
    elif known := [kind[1:] for kind in _KINDS if isinstance(error, kind[0])]:
        status, type = known[0]
    else:
        log_fault(error, request=id)
        status, type = (503, "overloaded_error") if is_outage(error) else (500, "api_error")
        message = "the server could not do this; its log has the reason under this request's id"
    body = {"type": type, "message": message}
    if isinstance(error, PathTaken):
        body |= {"conflicting_memory_id": error.holder.note, "conflicting_path": f"/{error.holder.path}"}
    # The official client would repeat a 409 twice.
    headers = {"x-should-retry": "false"} if status == 409 else {}
    content = msgspec.json.encode({"type": "error", "error": body, "request_id": id})
    return Response(content, status, headers, "application/json")
