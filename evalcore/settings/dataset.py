"""Which file a suite reads, and which of its samples."""

from typing import Any

from pydantic import Field, model_validator

from evalcore.settings.base import LocalPath, Settings


class DatasetSource(Settings):
    path: LocalPath
    columns: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | DatasetSource) else {"path": value}
