"""Request bodies, as dependencies: they are read only once the token has been accepted."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from evalcore.tables.cells import is_too_deep, parse_json
from evalcore.tables.limits import MB, TOO_DEEP

MAX_BODY_BYTES = 5 * MB
MAX_FORM_FIELDS = 200


async def _raw_body(request: Request) -> bytes:
    return await request.body()


def _json_body(body: Annotated[bytes, Depends(_raw_body)]) -> Any:
    try:
        value = parse_json(body)
    except ValueError as error:
        raise HTTPException(400, f"The body cannot be read as JSON: {error}.") from None
    if is_too_deep(value):
        raise HTTPException(400, f"The body cannot be read as JSON: {TOO_DEEP}.")
    return value


async def _form_body(request: Request) -> dict[str, str]:
    form = await request.form(max_files=0, max_fields=MAX_FORM_FIELDS)
    # Browsers send every line break as CRLF, and PostgreSQL cannot store a NUL.
    return {
        name: str(value).replace("\r\n", "\n").replace("\0", "\ufffd")
        for name, value in form.items()
    }


JsonBody = Annotated[Any, Depends(_json_body)]
FormBody = Annotated[dict[str, str], Depends(_form_body)]
