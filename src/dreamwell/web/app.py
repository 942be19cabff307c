"""The pages as an application to mount. Each request passes the same checks, in one place."""

from collections.abc import Callable
from dataclasses import replace
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput, Conflict, DreamwellError, NotFound
from dreamwell.web import deciding, dreams, home, notes, search, transcripts
from dreamwell.web.access import NOBODY, Access, PageForbidden, Visit
from dreamwell.web.rendering import STATIC, page

PageView = Callable[[Visit], Response]
Keys = Callable[[str], Access | None]
"""What a key gives access to, or None if it is no key."""

_COOKIE = "dreamwell_key"
_FORM_BYTES = 1 << 20
_STATUSES = {NotFound: 404, PageForbidden: 403, Conflict: 409, BadInput: 400}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; font-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _missing(visit: Visit) -> Response:
    raise NotFound("there is no such page")


_VIEWS: tuple[tuple[str, str, PageView], ...] = (
    ("GET", "/", home.front),
    ("GET", "/search", search.show_search),
    ("GET", "/dreams/{dream}", dreams.show_dream),
    ("POST", "/dreams/{dream}", dreams.decide),
    ("GET", "/stores/{store}/home", home.show_home),
    ("GET", "/stores/{store}/dream", dreams.latest_dream),
    ("GET", "/stores/{store}/notes", notes.show_note),
    ("GET", "/stores/{store}/history", notes.show_history),
    ("POST", "/stores/{store}/history", notes.restore),
    ("GET", "/stores/{store}/briefing", notes.show_briefing),
    ("GET", "/stores/{store}/map", notes.show_map),
    ("GET", "/stores/{store}/source", transcripts.source),
    ("GET", "/stores/{store}/search", search.show_search),
    ("GET", "/stores/{store}/backtest", search.show_backtest),
    ("POST", "/key", _missing),
    ("GET", "/{rest:path}", _missing),
)


def pages(database: Database, access: Access | Keys) -> Starlette:
    """Return the pages as an application.

    With an `Access`, whoever reaches the pages has it. With `Keys`, a visitor signs in.
    """

    def route(method: str, path: str, view: PageView) -> Route:
        async def endpoint(request: Request) -> Response:
            body = b""
            async for chunk in request.stream():
                body += chunk
                if len(body) > _FORM_BYTES:
                    return Response("The form is too large.", 413, _HEADERS, "text/plain")
            response = await run_in_threadpool(_answer, database, access, view, request, body)
            response.headers.update(_HEADERS)
            return response

        return Route(path, endpoint, methods=[method])

    routes = [route(method, path, view) for method, path, view in _VIEWS]
    return Starlette(routes=[Mount("/static", StaticFiles(directory=STATIC)), *routes])


def _answer(
    database: Database, access: Access | Keys, view: PageView, request: Request, body: bytes
) -> Response:
    """Check a request, find out who sent it, and run its view. An error becomes a page too."""
    form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    fields = {**request.query_params, **form, **request.path_params}
    visit = Visit(database, access=NOBODY, base=request.scope.get("root_path", ""), fields=fields)
    try:
        if any("\0" in value for value in fields.values()):
            raise BadInput("the address or the form holds a NUL character")
        if request.method == "POST" and _is_cross_site(request):
            raise PageForbidden("this was sent from another site, so nothing was done")
        if isinstance(access, Access):
            visit = replace(visit, access=access)
        elif request.method == "POST" and "key" in form:
            return _sign_in(visit, access, request, form["key"].strip())
        elif (key := _key_in(request)) and (granted := access(key)):
            visit = replace(visit, access=granted, can_sign_out=True)
        else:
            return page(visit, "sign_in.html", 401, wrong=False, back=_address_of(request))
        response = view(visit)
    except (DreamwellError, OSError) as error:
        response = _error_page(visit, error)
    action = view.__name__
    if view is dreams.decide and fields.get("action") in deciding.DECISIONS:
        action = fields["action"]
    for store in visit.used:
        visit.access.record(f"page_{action}", store, response.status_code)
    return response


def _error_page(visit: Visit, error: Exception) -> Response:
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return page(visit, "error.html", status, message=str(error), code=status)
    # A fault's own words can name the database's address.
    message = str(error) if visit.access.host_files else "the server could not do this"
    return page(visit, "error.html", 500, message=message, code=500)


def _address_of(request: Request) -> str:
    if request.url.query:
        return f"{request.url.path}?{request.url.query}"
    return request.url.path


def _key_in(request: Request) -> str:
    """Return the key that a request bears in a header, or else in its cookie. It may be empty."""
    if key := request.headers.get("x-api-key"):
        return key
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and token:
        return token
    return request.cookies.get(_COOKIE, "")


def _is_cross_site(request: Request) -> bool:
    """Return whether a browser says that another site made this post.

    What sends neither header is no browser, and has no cookie.
    """
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _sign_in(visit: Visit, keys: Keys, request: Request, key: str) -> Response:
    """Set the cookie and send the visitor back to their page. An empty key signs out.

    The cookie holds the key itself, so revoking a key ends its visits at once.
    """
    if key and not keys(key):
        return page(visit, "sign_in.html", 401, wrong=True, back=visit.text("back"))
    back = visit.text("back")
    is_ours = back.startswith(visit.url()) and not back.startswith(("//", "/\\")) and back.isprintable()
    response = RedirectResponse(back if is_ours else visit.url(), 303)
    is_secure = request.headers.get("origin", str(request.url)).startswith("https:")
    response.set_cookie(
        _COOKIE,
        key,
        max_age=None if key else 0,
        path=visit.url(),
        secure=is_secure,
        httponly=True,
        samesite="lax",
    )
    return response
