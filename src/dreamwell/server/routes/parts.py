"""What the routes share: how one is declared, and the arguments that recur."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from fastapi import FastAPI, Query, Request, Response
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from dreamwell.notes.catalog import Store
from dreamwell.recall.layers import Layer, layers_of
from dreamwell.server.middleware import ApiCall

_Handler = TypeVar("_Handler", bound=Callable[..., Any])

STORE = "/v1/memory_stores/{store}"
NO_NUL = r"^[^\x00]*$"


Id = Annotated[str, Field(min_length=1, max_length=512, pattern=NO_NUL)]
Limit = Annotated[int, Query(ge=1, le=100)]
Since = Annotated[AwareDatetime | None, Query(alias="created_at[gte]")]
Until = Annotated[AwareDatetime | None, Query(alias="created_at[lte]")]
Moment = Annotated[str, Field(max_length=64, examples=["2026-01-31"])]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Error:
    type: str
    message: str


@dataclass(frozen=True)
class Failure:
    type: Literal["error"]
    error: Error
    request_id: str


async def body_bytes(request: Request) -> bytes:
    return await request.body()


def readable_layers(call: ApiCall, store: Store) -> list[Layer]:
    """Return those of a store's layers that the caller may read, and put each in the audit log."""
    readable = [layer for layer in layers_of(call.database, store) if call.key.may("read", layer.store.id)]
    for layer in readable:
        call.need(layer.store.id, "read")
    return readable


class Routes:
    """A handler takes its `Call` first. Its annotations go to OpenAPI, and its result is not checked."""

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self._handlers: list[tuple[str, str, Callable[..., Any]]] = []

    def __call__(self, method: str, path: str) -> Callable[[_Handler], _Handler]:
        def declare(handler: _Handler) -> _Handler:
            @wraps(handler)
            def encoded(call: Request, **arguments: Any) -> Response:
                answer = handler(call.scope["call"], **arguments)
                return Response(msgspec.json.encode(answer), media_type="application/json")

            # As a dependency, `call` would cost as much as reading a note does.
            given = inspect.signature(handler)
            first, *rest = given.parameters.values()
            encoded.__signature__ = given.replace(parameters=[first.replace(annotation=Request), *rest])  # type: ignore[attr-defined]
            self._handlers.append((method, path, encoded))
            return handler

        return declare

    def add_to(self, app: FastAPI) -> None:
        for method, path, handler in self._handlers:
            app.add_api_route(
                path,
                handler,
                methods=[method],
                tags=[self._tag],
                operation_id=handler.__name__,
                responses={"4XX": {"model": Failure}},
            )
