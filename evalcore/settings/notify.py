"""Where notifications go. The addresses hold secrets, so they are never dumped or shown."""

import os
import re
from typing import Annotated

from pydantic import AfterValidator, PlainSerializer, SecretStr

from evalcore.errors import InputError
from evalcore.settings.base import OneOrMany

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}|^\$([A-Za-z_]\w*)$")


def expand_variables(address: str) -> str:
    """Return the address with each `${NAME}` replaced from the environment."""

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if not os.environ.get(name, "").strip():
            raise InputError(f"The environment variable {name} is not set.")
        return os.environ[name].strip()

    return _VARIABLE.sub(value, address)


def _starting_with(scheme: str, example: str) -> AfterValidator:
    def check(address: SecretStr) -> SecretStr:
        text = address.get_secret_value().strip()
        if not (re.match(rf"{scheme}://\S", text, re.IGNORECASE) or _VARIABLE.match(text)):
            raise ValueError(f"write a URL such as {example}, or ${{NAME}} for a variable")
        return SecretStr(text)

    return AfterValidator(check)


Channels = OneOrMany[Annotated[SecretStr, _starting_with(r"[a-z][a-z0-9+.-]*", "slack://TOKEN")]]
HeartbeatUrl = Annotated[
    SecretStr,
    _starting_with("https?", "https://example.com/ping"),
    PlainSerializer(lambda _address: None, return_type=None),
]
