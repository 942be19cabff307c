"""What the routes share: how one is declared, and the arguments that recur."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from fastapi import Depends, FastAPI, Query, Request, Response
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from dreamwell.server.door import Call

_Handler = TypeVar("_Handler", bound=Callable[..., Any])

STORE = "/v1/memory_stores/{store}"
NO_NUL = r"^[^\x00]*$"


async def _call(request: Request) -> Call:
    call: Call = request.scope["call"]
    return call


Caller = Annotated[Call, Depends(_call)]
Id = Annotated[str, Field(min_length=1, max_length=512, pattern=NO_NUL)]
Limit = Annotated[int, Query(ge=1, le=100)]
Since = Annotated[AwareDatetime | None, Query(alias="created_at[gte]")]
Until = Annotated[AwareDatetime | None, Query(alias="created_at[lte]")]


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


class Routes:
    """A handler's annotations describe it in OpenAPI. What it returns is encoded unchecked."""

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self._handlers: list[tuple[str, str, Callable[..., Any]]] = []

    def __call__(self, method: str, path: str) -> Callable[[_Handler], _Handler]:
        def declare(handler: _Handler) -> _Handler:
            @wraps(handler)
            def encoded(**arguments: Any) -> Response:
                return Response(msgspec.json.encode(handler(**arguments)), media_type="application/json")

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
