"""Which file a suite reads, and which of its samples."""

from typing import Any

from pydantic import Field, field_validator, model_validator

from evalcore.errors import suggest
from evalcore.settings.base import LocalPath, Name, OneOrMany, Settings

SAMPLE_FIELDS = (
    *("id", "input", "messages", "reference", "context", "keywords", "key_points", "tags"),
    *("output", "category", "difficulty", "language", "group", "annotator", "notes"),
    *("quality", "critical", "answerable"),
)


class Selection(Settings):
    """Samples must meet every condition that is given, and any one value of each."""

    category: OneOrMany[str] = Field(default_factory=list)
    difficulty: OneOrMany[str] = Field(default_factory=list)
    language: OneOrMany[str] = Field(default_factory=list)
    tags: OneOrMany[str] = Field(default_factory=list)
    min_quality: float | None = Field(None, ge=0, le=1)

    @model_validator(mode="after")
    def _refuse_empty_lists(self) -> "Selection":
        # Conditions that were left blank must not quietly select the whole dataset.
        if not self.conditions():
            raise ValueError("give a condition a value, or leave `where` out")
        return self

    def conditions(self) -> dict[str, Any]:
        return {name: value for name, value in self if value not in (None, [])}

    def describe(self) -> str:
        return "; ".join(
            f"{name}: {', '.join(value) if isinstance(value, list) else value}"
            for name, value in self.conditions().items()
        )


class DatasetSource(Settings):
    path: LocalPath
    name: Name | None = None
    """What its versions are listed under. By default the file's path within `data/`."""
    columns: dict[str, OneOrMany[str]] = Field(default_factory=dict)
    where: Selection | None = None
    sheet: str | None = None
    encoding: str | None = None
    version: str | None = None
    """Use this stored version, by label or hash, whatever the file holds now."""
    label: Name | None = None
    """Give the file's present content this label, if no version has it yet."""

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | DatasetSource) else {"path": value}

    @field_validator("columns")
    @classmethod
    def _check_fields(cls, columns: dict[str, list[str]]) -> dict[str, list[str]]:
        for field in columns:
            if field not in SAMPLE_FIELDS:
                hint = suggest(field, SAMPLE_FIELDS)
                raise ValueError(f"write FIELD: COLUMN; '{field}' is not a field. {hint}")
        return columns
