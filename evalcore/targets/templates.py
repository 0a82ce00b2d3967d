"""Jinja templates over a sample's columns. The values themselves are never rendered."""

import json
from collections.abc import Callable, Collection
from functools import cache
from typing import TYPE_CHECKING, Any

from evalcore.errors import InputError, suggest
from evalcore.models.faults import Rejection
from evalcore.targets.base import Sample

if TYPE_CHECKING:
    from jinja2 import Environment


def as_text(value: Any) -> Any:
    """Return a value as a prompt should show it, which is never as Python would."""
    if value is None:
        return ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n\n".join(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


@cache
def _environment() -> "Environment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, finalize=as_text)
    # Jinja's own filter escapes Chinese and angle brackets, as suits a web page but not a prompt.
    environment.filters["tojson"] = lambda value, indent=None: json.dumps(
        value, ensure_ascii=False, indent=indent
    )
    return environment


class Template:
    def __init__(
        self, source: str, origin: str, *, finalize: Callable[[Any], Any] = as_text
    ) -> None:
        from jinja2 import TemplateSyntaxError, meta

        self.origin = origin
        environment = _environment().overlay(finalize=finalize)
        try:
            self.variables = meta.find_undeclared_variables(environment.parse(source))
            self._template = environment.from_string(source)
        except TemplateSyntaxError as error:
            raise InputError(
                f"{origin}, line {error.lineno}: {error.message}. To send braces as they are, "
                "put the text between {% raw %} and {% endraw %}."
            ) from None

    def require(self, available: Collection[str]) -> None:
        for name in sorted(self.variables - set(available)):
            raise InputError(
                f"{self.origin} uses '{name}', which is not a column of the dataset. "
                + suggest(name, available)
            )

    def render(self, sample: Sample) -> str:
        try:
            return self._template.render(sample)
        except Exception as error:
            raise Rejection(f"{self.origin}: {error}") from None
