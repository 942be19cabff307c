"""`Memory`'s calls, on a server's store."""

import os
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import msgspec

from dreamwell.app.context import Context, Question, Source, When
from dreamwell.app.forgetting import Forgotten, Receipt
from dreamwell.app.reviewing import Outcome
from dreamwell.app.users import SessionSummary
from dreamwell.dream.report import Dream
from dreamwell.errors import BadInput, Conflict, DreamwellError, NotFound
from dreamwell.memory.text import Text
from dreamwell.notes.catalog import Store
from dreamwell.search.hits import Hit
from dreamwell.sessions.messages import Messages, SessionId, plain_messages
from dreamwell.tasks.task import Function, Model
from dreamwell.text import clip, encodable

if TYPE_CHECKING:
    from dreamwell.remote.connection import Connection

_STORES = "/v1/memory_stores"
_LONGEST_PAUSE_SECONDS = 2.0
_LONGEST_REASON = 2000


def connect(url: str, key: str | None) -> "Connection":
    """Return a connection to a server. Raises `BadInput` for a bad address, and if there is no key."""
    from dreamwell.remote.connection import Connection, shared_client

    key = os.environ.get("DREAMWELL_KEY") if key is None else key
    if not key or not isinstance(key, str):
        raise BadInput("a server needs a key: give `key`, or set DREAMWELL_KEY")
    return Connection(shared_client(), str(url), key.strip())


class ServerStore:
    def __init__(self, server: "Connection", name: str, *, untrusted: bool | None, shared: object) -> None:
        if shared is not None and not (isinstance(shared, ServerStore) and shared.server.url == server.url):
            raise BadInput("`shared` must be a Memory on the same server")
        self.server: Connection = server
        self._name = name
        asked = _given(name=name, untrusted=untrusted, shared_id=shared.id if shared else None)
        opened = server.send("POST", "/v1/named_stores", json=asked)
        self.id: str = opened["id"]
        self.shared_id: str | None = opened["shared_id"]

    @staticmethod
    def names(server: "Connection") -> list[str]:
        return sorted({store["name"] for store in server.pages(_STORES)})

    @property
    def layer_names(self) -> list[str]:
        return ["project", "shared"] if self.shared_id else ["project"]

    def add_messages(self, messages: Messages, id: str | None, *, only_new: bool) -> SessionId:
        if not isinstance(id, str | None):
            raise BadInput("a session's id must be 1 to 200 printable characters")
        query = _given(session_id=id, only_new=only_new)
        added = self._send("POST", "/messages", json=plain_messages(messages), params=query)
        return SessionId(added["session"], added["skipped"])

    def context(self, question: Question, *, max_tokens: int, at: When | None) -> Context:
        found = self._send("POST", "/context", json=_given(question=question, max_tokens=max_tokens, at=at))
        return Context(found["text"], msgspec.convert(found["sources"], list[Source]))

    def brief(self, *, at: When | None) -> str:
        return str(self._send("GET", "/briefing", params=_given(at=at))["text"])

    def search(self, query: str, **filters: Any) -> list[Hit]:
        hits = self._send("POST", "/search", json=_given(query=query, **filters))["hits"]
        return msgspec.convert(hits, list[Hit])

    def paths(self) -> list[str]:
        return [note["path"].removeprefix("/") for note in self.server.pages(f"{_STORES}/{self.id}/memories")]

    def read(self, path: str, *, at: When | None) -> Text | None:
        note = self._send("GET", "/note", params=_given(path=path, at=at))
        return None if note["text"] is None else Text(note["text"], note["hash"] or "")

    def write(self, path: str, text: str | None, *, expected: str | None) -> None:
        """Write a note, or with no `text`, delete it."""
        try:
            self._send("POST", "/note", json={"path": path, "text": text, "expected": expected})
        except Conflict as error:
            present = self.read(path, at=None)
            raise Conflict(str(error), None if present is None else present.hash, present) from None

    def dream(self, *, model: Model | None, focus: str, budget: float | None) -> Dream:
        """Have the server dream, and wait for it. A function of the caller's answers the tasks here."""
        from dreamwell.tasks.backends import AGENT

        if model == AGENT:
            raise BadInput("on a server, the model is one of its own, or a function of yours")
        asked = _given(model=AGENT if callable(model) else model, focus=focus, budget=budget)
        state = self._send("POST", "/dreams", json=asked)
        pause = 0.05
        while state["report"] is None:
            if state["error"]:
                raise DreamwellError(f"dream {state['dream_id']} did not end: {state['error']}")
            replies = {}
            if state["tasks"] and callable(model):
                replies = _replies(model, state["tasks"])
            else:
                time.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)
            state = self._send("POST", f"/dreams/{state['dream_id']}", json=replies)
        return msgspec.convert(state["report"], Dream)

    def accept(self, dream_id: str, numbers: Iterable[int] | None) -> Outcome:
        return self._decide("accept", dream_id, numbers)

    def reject(self, dream_id: str, numbers: Iterable[int]) -> Outcome:
        return self._decide("reject", dream_id, numbers)

    def undo(self, dream_id: str) -> Outcome:
        return self._decide("undo", dream_id, None)

    def promote(self, claims: Sequence[str]) -> Dream:
        return msgspec.convert(self._send("POST", "/promote", json={"claims": claims})["report"], Dream)

    def sessions(self) -> list[SessionSummary]:
        return msgspec.convert(self._send("GET", "/sessions")["data"], list[SessionSummary])

    def export(self) -> dict[str, Any]:
        return dict(self._send("GET", "/export"))

    def forget(self, *, text: str | None, session: str | None, preview: bool) -> Receipt:
        """Erase a text or a session, or with neither, everything."""
        everything = text is None and session is None
        asked = _given(text=text, session_id=session, everything=everything, preview=preview)
        answer = self.server.send("POST", "/v1/forget", json=asked | {"memory_store_id": self.id})
        # The server leaves out a store that held nothing of it.
        nothing = Receipt(store=self._name, erased=not preview, sessions=0, events=0, notes=(), dreams=0)
        receipts = {self.id: nothing} | msgspec.convert(answer["stores"], dict[str, Receipt])
        return Forgotten(receipts, tuple(answer["unreached"])).seen_from(Store(self.id, self._name))

    def delete_store(self) -> None:
        self._send("DELETE", "", params={"with_copies": True})

    def call_tool(self, name: str, arguments: dict[str, Any]) -> str:
        """Run one of the memory tools on the server, and return its reply."""
        call = {"name": name, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        answer = self._send("POST", "/mcp", json=message, params=_given(shared=self.shared_id))
        if "result" not in answer:
            raise BadInput(answer["error"]["message"])
        return str(answer["result"]["content"][0]["text"])

    def _decide(self, action: str, dream_id: str, numbers: Iterable[int] | None) -> Outcome:
        path = f"/v1/dreams/{quote(dream_id, safe='')}"
        if self.server.send("GET", f"{path}/changes")["memory_store_id"] != self.id:
            raise NotFound(f"{self._name} has no dream {dream_id}")
        chosen = "all" if numbers is None else list(numbers)
        if not chosen:
            return Outcome(dream_id, done=())
        return msgspec.convert(
            self.server.send("POST", f"{path}/{action}", json={"numbers": chosen}), Outcome
        )

    def _send(self, method: str, path: str, **options: Any) -> Any:
        return self.server.send(method, f"{_STORES}/{self.id}{path}", **options)


def _given(**arguments: object) -> dict[str, Any]:
    """Return the arguments that are not None, as JSON values. Raises `BadInput` for one that has none."""
    values = {}
    for name, value in arguments.items():
        try:
            if value is not None:
                values[name] = str(value) if isinstance(value, str) else msgspec.to_builtins(value)
        except TypeError as error:
            raise BadInput(f"`{name}` cannot be a {type(value).__name__}") from error
    return values


def _replies(function: Function, tasks: list[dict[str, Any]]) -> dict[str, list[dict[str, str]]]:
    """Return the function's answers to the tasks, and the reasons for those that it failed on."""
    from dreamwell.tasks.run import ask_function

    answers, failures = [], []
    with ThreadPoolExecutor(len(tasks)) as pool:
        asked = [pool.submit(ask_function, function, task["prompt"], task["answer_schema"]) for task in tasks]
    for task, answer in zip(tasks, asked, strict=True):
        try:
            answers.append({"task": task["id"], "text": answer.result()})
        except DreamwellError as error:
            reason = clip(encodable(str(error)).replace("\0", " "), _LONGEST_REASON)
            failures.append({"task": task["id"], "reason": reason})
    return {"answers": answers, "failures": failures}
