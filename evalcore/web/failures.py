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
from evalcore.store.faults import storage_fault
from evalcore.web.access import signed_in
from evalcore.web.pages import page

_TITLES = {403: "Not allowed", 404: "Not found", 500: "Something broke", 503: "Try again shortly"}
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
        response = page(request, "login.html", status=status, problem=None)
    else:
        if status < 500 and not hasattr(request.state, "token"):
            request.state.token = next(iter(signed_in(request)), None)
        title = _TITLES.get(status, "That did not work")
        response = page(request, "failure.html", status=status, title=title, cause=cause)
    response.headers.update(headers or {})
    return response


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
