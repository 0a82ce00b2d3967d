"""Trading a token for a browser session, and ending it."""

from fastapi import APIRouter, Request, Response

from evalcore.web.access import BROWSER_ROLES
from evalcore.web.bodies import FormBody
from evalcore.web.pages import local_path, page, redirect, set_cookie
from evalcore.web.rating_words import words_for
from evalcore.web.site import CurrentSite
from evalcore.web.tokens import SESSION_LENGTH, close_session, find_token, open_session

router = APIRouter()


@router.get("/login")
def show_form(request: Request) -> Response:
    return page(request, "login.html", problem=None, **words_for(request))


@router.post("/login")
def sign_in(request: Request, site: CurrentSite, form: FormBody) -> Response:
    pasted = form.get("token", "").rpartition("token=")[2].strip()  # The whole link serves too.
    token, words = find_token(site.store, pasted), words_for(request)
    if token is None:
        return page(request, "login.html", status=401, problem=words["t"]["revoked"], **words)
    if token.role not in BROWSER_ROLES:
        problem = "An application's token can only send data."
        return page(request, "login.html", status=403, problem=problem, **words)
    path = "/rate" if token.role == "rater" else local_path(form.get("next", "")) or "/"
    response = redirect(request, path)
    set_cookie(request, response, token.role, open_session(site.store, token), SESSION_LENGTH)
    return response


@router.post("/logout")
def sign_out(request: Request, site: CurrentSite) -> Response:
    response = redirect(request, "/login")
    for name in map(site.cookie_name, BROWSER_ROLES):
        if name in request.cookies:
            close_session(site.store, request.cookies[name])
            response.delete_cookie(name)
    return response
