"""The five kinds of target that a suite can name."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, PositiveFloat, Tag, field_serializer, model_validator

from evalcore.settings.base import FunctionReference, LocalPath, Settings
from evalcore.settings.credentials import VARIABLE
from evalcore.settings.endpoint import AS_JSON, Endpoint, Limits, Url


class Versioned(Settings):
    version: str | None = None
    """Changed by the user when the application changes in a way that no file shows."""


class Prompted(Versioned):
    """How a sample becomes chat messages."""

    system: str | None = None
    system_file: LocalPath | None = None
    prompt: str | None = None
    prompt_file: LocalPath | None = None

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        for key in ("system", "prompt"):
            if getattr(self, key) is not None and getattr(self, f"{key}_file") is not None:
                raise ValueError(f"give `{key}` or `{key}_file`, not both")
        return self


class ModelTarget(Endpoint, Prompted):
    tools: Annotated[list[dict[str, Any]], AS_JSON] = Field(default_factory=list)


class LocalTarget(Prompted):
    local: str
    params: dict[str, Any] = Field(default_factory=dict)
    batch_size: int = Field(8, ge=1, le=1024)


class PythonTarget(Versioned):
    python: FunctionReference | Callable[..., Any]
    concurrency: int = Field(8, ge=1, le=4096)
    timeout: PositiveFloat = 300
    retries: int = Field(2, ge=0, le=100)

    @field_serializer("python")
    def _name_function(self, function: str | Callable[..., Any]) -> str:
        if isinstance(function, str):
            return function
        # In the form that a file would use, so that a stored suite can be read back.
        name = re.sub(r"\W", "", getattr(function, "__name__", "callable"))
        return f"{getattr(function, '__module__', None) or '__main__'}:{name}"


class HttpApplication(Settings):
    url: Url
    method: Literal["POST", "PUT", "GET"] = "POST"
    headers: dict[str, str] = Field(default_factory=dict)
    body: Annotated[Any, AS_JSON] = Field(default_factory=lambda: {"input": "{{ input }}"})
    output: str | None = None
    context: str | None = None
    tool_calls: str | None = None
    stream: bool = False

    def variables(self) -> list[str]:
        """Return the environment variables that it names as ${NAME}."""
        return sorted(set(VARIABLE.findall(str([self.url, self.headers, self.body]))))


class HttpTarget(Limits, Versioned):
    http: HttpApplication


class RecordedTarget(Versioned):
    recorded: Literal[True] = True

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        return {} if value == "recorded" else value


def _target_kind(value: Any) -> str | None:
    if isinstance(value, Settings):
        value = dict(value)
    if not isinstance(value, dict):
        return "<recorded>" if value == "recorded" else None
    kinds = (kind for kind in ("local", "python", "http", "recorded") if kind in value)
    return f"<{next(kinds, 'model')}>"


TargetSettings = Annotated[
    Annotated[ModelTarget, Tag("<model>")]
    | Annotated[LocalTarget, Tag("<local>")]
    | Annotated[PythonTarget, Tag("<python>")]
    | Annotated[HttpTarget, Tag("<http>")]
    | Annotated[RecordedTarget, Tag("<recorded>")],
    Discriminator(
        _target_kind,
        custom_error_type="target",
        custom_error_message="write `recorded`, or a block with model, local, python or http",
    ),
]
