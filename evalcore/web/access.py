"""Tells who sent a request, and refuses what their role does not allow."""

from collections.abc import Callable
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request

from evalcore.web.site import site_of
from evalcore.web.tokens import Role, Token, find_session, find_token

BROWSER_ROLES: tuple[Role, ...] = ("owner", "rater")
"""Each has its own cookie, so an owner who also rates stays signed in as both."""
_SCOPES = {
    "owner": "The owner's token opens everything but a rater's queue.",
    "rater": "A rater's token opens only their queue.",
    "application": "An application's token can only send data.",
}


def bearer(request: Request) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def signed_in(request: Request) -> list[Token]:
    """Return the tokens with which the request's browser is signed in."""
    site = site_of(request)
    cookies = (request.cookies.get(site.cookie_name(role)) for role in BROWSER_ROLES)
    return [token for secret in cookies if secret and (token := find_session(site.store, secret))]


def _require(*roles: Role, cookies: bool) -> Callable[[Request], Token]:
    def check(request: Request) -> Token:
        if (secret := bearer(request)) is not None:
            token = find_token(site_of(request).store, secret)
            held = [token] if token else []
        else:
            held = signed_in(request) if cookies else []
        for token in held:
            if token.role in roles:
                request.state.token = token
                return token
        if held:
            request.state.token = held[0]
            raise HTTPException(403, _SCOPES[held[0].role])
        cause = "The token is unknown or was revoked." if secret else "A token is needed."
        raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})

    return check


require_owner = _require("owner", cookies=True)
require_rater = _require("rater", cookies=True)
require_application = _require("application", "owner", cookies=False)
RaterToken = Annotated[Token, Depends(require_rater)]


async def refuse_cross_site(request: Request) -> None:
    """Let a browser change something only from one of our own pages."""
    headers = request.headers
    if request.method in ("GET", "HEAD") or bearer(request) is not None:
        return  # Another site cannot add an Authorization header without our consent.
    if "sec-fetch-site" in headers:
        own = headers["sec-fetch-site"] == "same-origin"
    elif "origin" in headers:  # Over plain HTTP to another machine, browsers send only this.
        public = urlsplit(site_of(request).project.settings.public_url or "")
        ours = (
            f"{request.url.scheme}://{headers.get('host')}",
            f"{public.scheme}://{public.netloc}",
        )
        own = headers["origin"] in ours
    else:
        own = "cookie" not in headers
    if not own:
        raise HTTPException(403, "The request came from another site, so nothing was changed.")
