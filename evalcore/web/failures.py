"""Turns errors into a page for a browser, and into {"error": ...} for a program."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from sqlalchemy.exc import InterfaceError, OperationalError
from starlette.exceptions import HTTPException

from evalcore.errors import EvalcoreError, InputError
from evalcore.reports.excerpts import printable
from evalcore.review.raters import find_rater
from evalcore.store.faults import storage_fault
from evalcore.web.access import signed_in
from evalcore.web.pages import page
from evalcore.web.rating_words import CHINESE_CAUSES, words_for
from evalcore.web.site import site_of

_PLAINER = {"Not Found": "There is nothing at this address."}


@contextmanager
def or_not_found() -> Iterator[None]:
    """Answer 404 if the look-up in the block raises InputError."""
    try:
        yield
    except InputError as error:
        raise HTTPException(404, str(error)) from None


def _refuse(
    request: Request, status: int, cause: str, headers: Mapping[str, str] | None = None
) -> Response:
    cause = printable(cause, 2000)
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"error": cause}, status, headers)
    if status == 401:
        response = page(request, "login.html", status=status, problem=None, **words_for(request))
    else:
        response = _failure_page(request, status, cause)
    response.headers.update(headers or {})
    return response


def _failure_page(request: Request, status: int, cause: str) -> Response:
    state, kind = request.state, status if status in CHINESE_CAUSES else 400
    token = getattr(state, "token", None)
    if status < 500:  # Otherwise the database may be what failed.
        token = state.token = token or next(iter(signed_in(request)), None)
        if token and token.role == "rater":
            state.language = find_rater(site_of(request).store, token.name).language
    for_rater = token.role == "rater" if token else request.url.path.split("/")[1] == "rate"
    words = words_for(request, getattr(state, "language", None) if for_rater else "en")
    if words["language"] == "zh":
        cause = CHINESE_CAUSES[kind]
    shown = {"title": words["t"][str(kind)], "cause": cause, "for_rater": for_rater}
    return page(request, "failure.html", status=status, **shown, **words)


def _handle(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        cause = _PLAINER.get(error.detail, error.detail)
        return _refuse(request, error.status_code, cause, error.headers)
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "body"
        return _refuse(request, 400, f"{place}: {first['msg']}.")
    known = error if isinstance(error, EvalcoreError) else storage_fault(error)
    if known is None:
        return _refuse(request, 500, "This is a fault in evalcore. The server's log has the cause.")
    if isinstance(known, InputError) and known is error:
        return _refuse(request, 400, str(known))
    return _refuse(request, 503, str(known), {"Retry-After": "5"})


def explain_failures(app: FastAPI) -> None:
    expected = (HTTPException, RequestValidationError, ValidationError, EvalcoreError, OSError)
    # After the handler for Exception, Starlette raises the error again, so that it is logged.
    for kind in (*expected, OperationalError, InterfaceError, Exception):
        app.add_exception_handler(kind, _handle)
