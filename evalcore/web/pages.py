"""Responses for browsers: pages in the site's frame, redirects, and pages of long lists."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any, TypeVar
from urllib.parse import quote, unquote, urlencode

from fastapi import Depends, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from evalcore.reports.excerpts import one_line
from evalcore.store.simulated import NOTICE, is_simulated
from evalcore.web.site import site_of

T = TypeVar("T")
PAGE_SIZE = 50
_MESSAGE = "message"
_LOCAL_PATH = re.compile(r"/(?!login)\w[^\\\s]*")
RowNumber = Annotated[int, Path(gt=-(2**31), lt=2**31)]
"""A number in an address, small enough for the database to look up."""


def page(request: Request, template: str, /, *, status: int = 200, **context: Any) -> Response:
    """Render a template that extends layout.html."""
    site = site_of(request)
    token = getattr(request.state, "token", None)
    message = request.cookies.get(site.cookie_name(_MESSAGE))
    links = [link for feature in site.features for link in feature.navigation.items()]
    frame = {
        "request": request,
        "role": token and token.role,
        "navigation": links if token and token.role == "owner" else [],
        "simulated": token and is_simulated(site.store) and NOTICE,
        "flash": message and unquote(message),
    }
    html = site.render(template, **frame | context)
    response = HTMLResponse(html.encode("utf-8", "replace"), status)
    if message:
        response.delete_cookie(site.cookie_name(_MESSAGE))
    return response


def redirect(request: Request, path: str, message: str | None = None) -> Response:
    """Answer a form by sending the browser on. The next page shows `message` once."""
    response = RedirectResponse(path, 303)
    if message:
        set_cookie(request, response, _MESSAGE, quote(one_line(message, 300)), timedelta(minutes=1))
    return response


def local_path(text: str) -> str | None:
    """Return a form's `next` if it is a page of this site."""
    return text if _LOCAL_PATH.fullmatch(text) else None


def attachment(name: str) -> dict[str, str]:
    """Return the headers that make a browser save a response under this name."""
    return {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Type": "application/octet-stream",
    }


def set_cookie(
    request: Request, response: Response, purpose: str, value: str, life: timedelta
) -> None:
    # Behind a TLS proxy our own scheme is http, but the form's origin tells the truth.
    secure = request.headers.get("origin", request.url.scheme).startswith("https")
    name, seconds = site_of(request).cookie_name(purpose), int(life.total_seconds())
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="lax")


@dataclass(frozen=True)
class Pager:
    """One page of a list. Fetch `limit` rows from `offset`; the extra one tells if more follow."""

    number: int
    query: dict[str, str]
    limit = PAGE_SIZE + 1

    @property
    def offset(self) -> int:
        return (self.number - 1) * PAGE_SIZE

    @property
    def window(self) -> slice:
        return slice(self.offset, self.offset + self.limit)

    def fetch(self, rows: Sequence[T]) -> Sequence[T]:
        """Do the fetching for a list that is in memory."""
        return rows[self.window]

    def shown(self, fetched: Sequence[T]) -> Sequence[T]:
        return fetched[:PAGE_SIZE]

    def link(self, step: int) -> str:
        return "?" + urlencode(self.query | {"page": self.number + step})


async def _pager(request: Request, page: Annotated[int, Query(ge=1, le=10**7)] = 1) -> Pager:
    return Pager(page, dict(request.query_params))


CurrentPager = Annotated[Pager, Depends(_pager)]
