"""The base class and field types that all settings share."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError

from evalcore.errors import suggest

T = TypeVar("T")
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Settings(BaseModel):
    """A block of a settings file. An unknown key is refused with the nearest right one."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False, serialize_by_alias=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and cls.model_config.get("extra") == "forbid":
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    context = {"key": str(key), "hint": suggest(str(key), known)}
                    raise PydanticCustomError("unknown_key", "unknown key '{key}'. {hint}", context)
        return data


def _resolve(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return (folder / path.expanduser()).resolve()


def _resolve_function(reference: str, info: ValidationInfo) -> str:
    # The last colon, because a Windows path holds one too.
    source, _, name = reference.rpartition(":")
    if not source or not all(part.isidentifier() for part in name.split(".")):
        raise ValueError("write FILE.py:FUNCTION or MODULE:FUNCTION, such as app.py:answer")
    return f"{_resolve(Path(source), info)}:{name}" if source.endswith(".py") else reference


def _check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .+-]{0,99}", name):
        raise ValueError("use up to 100 letters, digits, spaces, dots, dashes or underscores")
    return name


def _check_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("give the name of an environment variable, not its value")
    return name


def _parse_duration(value: Any) -> Any:
    if isinstance(value, str) and not value.startswith("P"):  # "P..." is how pydantic stores one.
        found = re.fullmatch(r"(\d+(?:\.\d+)?) *([smhdw])", value.strip().lower())
        if not found:
            raise ValueError("write a duration such as 30s, 5m, 1h, 1d or 2w")
        return timedelta(seconds=float(found[1]) * _UNIT_SECONDS[found[2]])
    return value


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


LocalPath = Annotated[Path, AfterValidator(_resolve)]
"""A path relative to the file that names it, made absolute."""
FunctionReference = Annotated[str, AfterValidator(_resolve_function)]
Name = Annotated[str, AfterValidator(_check_name)]
VariableName = Annotated[str, AfterValidator(_check_variable)]
Duration = Annotated[timedelta, BeforeValidator(_parse_duration)]
OneOrMany = Annotated[list[T], BeforeValidator(_as_list)]
