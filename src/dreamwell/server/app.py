"""The application: every route behind the door, and the threads that run beside it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Event
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest
from sqlalchemy import func, select
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse

from dreamwell.database.connection import Database
from dreamwell.database.schema.server import dream_jobs, fleet_workers
from dreamwell.database.schema.tasks import calls
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.server.audit import AuditLog
from dreamwell.server.maintenance import drop_erased_indexes
from dreamwell.server.middleware import MESSAGES, PAGES, UPLOADS, Door, Refusal
from dreamwell.server.pages import keyed_pages
from dreamwell.server.repeating import repeat
from dreamwell.server.routes import assistant, dreams, memories, proposing, record, reviews, stores, tools
from dreamwell.server.routes.parts import STORE
from dreamwell.version import __version__

_AUDIT_SECONDS = 0.5
_INDEX_SECONDS = 30


def create_app(database: Database) -> FastAPI:
    """It answers requests. Dreams are run by whichever processes are `working`."""
    audit, registry, mcp = AuditLog(database), CollectorRegistry(), tools.McpEndpoint()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        stop = Event()
        repeat(stop, _AUDIT_SECONDS, audit.flush)
        repeat(stop, _INDEX_SECONDS, lambda: drop_erased_indexes(database))
        async with mcp.sessions.run():
            yield
        stop.set()
        audit.flush()

    app = FastAPI(
        title="Dreamwell",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={RequestValidationError: _invalid, HTTPException: _unrouted},
    )
    app.add_middleware(Door, database, audit, registry)
    for module in (memories, stores, dreams, reviews, record, assistant, proposing):
        module.route.add_to(app)
    app.router.add_route(tools.PATH, mcp, ["POST"], include_in_schema=False)  # type: ignore[arg-type]
    app.router.add_route(PAGES, lambda request: RedirectResponse(f"{PAGES}/"), include_in_schema=False)
    app.mount(PAGES, keyed_pages(database, audit))
    _add_watching(app, database, registry)
    _describe(app.openapi())
    return app


def _add_watching(app: FastAPI, database: Database, registry: CollectorRegistry) -> None:
    jobs = Gauge("dreamwell_dreams", "Dreams in the database", ["status"], registry=registry)
    workers = Gauge("dreamwell_workers", "Processes that share the queues", registry=registry)
    spent = Gauge("dreamwell_model_dollars", "What the stores' dreams have cost", registry=registry)

    @app.get("/health", tags=["Operations"], operation_id="health", openapi_extra={"security": []})
    def health(response: Response) -> dict[str, str]:
        """503 if the database does not answer."""
        try:
            with database.read() as connection:
                connection.execute(select(dream_jobs.c.id).limit(1))
        except DreamwellError:
            response.status_code = 503
            return {"status": "no database"}
        return {"status": "ok"}

    @app.get("/metrics", tags=["Operations"], operation_id="metrics", response_class=Response)
    def metrics(request: Request) -> Response:
        """For Prometheus."""
        request.scope["call"].need_admin()
        with database.read() as connection:
            jobs.clear()
            for status, count in connection.execute(
                select(dream_jobs.c.status, func.count()).group_by("status")
            ):
                jobs.labels(status).set(count)
            workers.set(connection.scalar(select(func.count()).where(fleet_workers.c.seen > 0)) or 0)
            spent.set(connection.scalar(select(func.sum(calls.c.cost_usd))) or 0)
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


def _describe(schema: dict[str, Any]) -> None:
    """Add what the door does, which FastAPI cannot see."""
    schema["components"]["securitySchemes"] = {
        "key": {"type": "apiKey", "in": "header", "name": "x-api-key"},
        "bearer": {"type": "http", "scheme": "bearer"},
    }
    schema["security"] = [{"key": []}, {"bearer": []}]
    content = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    schema["paths"][UPLOADS]["post"]["requestBody"] = {"required": True, "content": content}
    messages = {"application/json": {"schema": {"type": "array", "items": {"type": "object"}}}}
    schema["paths"][STORE + MESSAGES]["post"]["requestBody"] = {"required": True, "content": messages}


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    place = ".".join(str(part)[:80] for part in first["loc"][1:]) or first["loc"][0]
    raise BadInput(f"{place}: {first['msg'][:300]}")


async def _unrouted(request: Request, error: HTTPException) -> Response:
    if error.status_code == 404:
        raise Refusal(404, "there is no such route", "not_found_error")
    raise Refusal(error.status_code, error.detail)
