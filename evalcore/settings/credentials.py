"""Keeping keys out of what is stored or shown, also those that a user wrote into the settings."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote, unquote

HIDDEN = "***"
VARIABLE = re.compile(r"\$\{(\w+)\}")
MAY_HOLD_A_KEY = re.compile("auth|key|token|secret|cookie|passw", re.I)
_ALWAYS_A_KEY = re.compile(
    r"((api|app|access|auth|secret|private)[_-]?(key|token)|passw(or)?d|secret|authorization)$",
    re.I,
)
# Names such as `sort_key` and `eos_token` hold a key only if the value looks like one.
_OFTEN_A_KEY = re.compile(r"(key|token|auth|signature|credentials?|^sig|^code)$", re.I)
_LOOKS_RANDOM = re.compile(r"(?=\D*\d)\S{16,}")
_QUERY_FIELD = re.compile(r"([?&]([^?&=#]+)=)([^&#]*)")
# A long step of a path, with a random stretch in it. It may as well be an application's id, so
# its last four characters stay to tell two apart.
_KEY_IN_PATH = re.compile(
    r"(?<=[^/]/)(?=[\w:-]*(?=[a-z]{0,11}\d)[a-z\d]{12})[\w:-]{16,}(?=[\w:-]{4}(?:[/?#]|$))",
    re.I | re.A,
)
_SHORTEST_SECRET = 6
_TELLING_PREFIX = 8


def without_credentials(settings: Any) -> Any:
    """Return JSON-like settings with the keys in their addresses, headers and fields hidden."""
    return _replace(settings, lambda _key: HIDDEN)


def shown_url(url: str) -> str:
    return _replace_in_url(url, lambda _key: HIDDEN)


def written_credentials(settings: Any) -> list[str]:
    """Return what `without_credentials` hides, without a scheme such as `Bearer`."""
    found: list[str] = []
    _replace(settings, found.append)
    return [unquote(key).rpartition(" ")[2] for key in found]


def redactor(secrets: Iterable[str]) -> Callable[[str], str]:
    """Return a function that hides these and the environment's keys, even where cut short."""
    ambient = (value for name, value in os.environ.items() if _is_key(name, value))
    keys = {key.strip() for key in (*secrets, *ambient) if len(key.strip()) >= _SHORTEST_SECRET}
    forms = sorted(keys | {quote(key, safe="", errors="replace") for key in keys}, key=len)[::-1]
    starts = [rf"{re.escape(form[:_TELLING_PREFIX])}\S*" for form in forms]
    pattern = re.compile("|".join([*map(re.escape, forms), *starts]) or "(?!)")
    return lambda message: pattern.sub(HIDDEN, message)


def _is_key(name: str, value: str, *, header: bool = False) -> bool:
    if not value or "${" in value or "{{" in value:
        return False
    if (MAY_HOLD_A_KEY if header else _ALWAYS_A_KEY).search(name):
        return True
    return bool(_OFTEN_A_KEY.search(name) and _LOOKS_RANDOM.fullmatch(value))


def _replace(node: Any, swap: Callable[[str], Any], name: str = "", parent: str = "") -> Any:
    if isinstance(node, dict):
        return {key: _replace(value, swap, str(key), name) for key, value in node.items()}
    if isinstance(node, list):
        return [_replace(value, swap, name, parent) for value in node]
    if not isinstance(node, str):
        return node
    if name in ("url", "base_url"):
        return _replace_in_url(node, swap)
    return swap(node) if _is_key(name, node, header=parent.endswith("headers")) else node


def _replace_in_url(url: str, swap: Callable[[str], Any]) -> str:
    return _QUERY_FIELD.sub(
        lambda field: f"{field[1]}{swap(field[3])}" if _is_key(*field.group(2, 3)) else field[0],
        _KEY_IN_PATH.sub(lambda step: str(swap(step[0])), url),
    )
