"""What people rate an answer on."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, field_validator, model_validator

from evalcore.errors import suggest
from evalcore.settings.base import Name, Settings
from evalcore.settings.default_criteria import DEFAULT_CRITERIA
from evalcore.tables.header import name_key

Language = Literal["en", "zh"]
MAX_CRITERIA = 50

Wording = Annotated[
    dict[Language, str], BeforeValidator(lambda v: v if isinstance(v, dict) else {"en": v})
]
"""One text for everybody, or one for each language."""


def in_language(wording: dict[Language, str], language: Language) -> str:
    return wording.get(language) or next(iter(wording.values()), "")


class Criterion(Settings):
    name: Name
    title: Wording = Field(default_factory=dict)
    """What raters see in place of the name."""
    description: Wording = Field(default_factory=dict)
    points: int = 5
    weight: PositiveFloat = 1.0
    guidelines: list[Wording] = Field(default_factory=list)
    """What each point means, from the worst to the best."""

    @field_validator("points")
    @classmethod
    def _check_points(cls, points: int) -> int:
        if points not in (5, 7, 10):
            raise ValueError("a scale has 5, 7 or 10 points")
        return points

    @field_validator("guidelines", mode="before")
    @classmethod
    def _order_by_point(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        by_point = {str(point): text for point, text in value.items()}
        points = [str(point) for point in range(1, len(value) + 1)]
        if set(by_point) != set(points):
            raise ValueError("give one guideline for each point, numbered from 1")
        return [by_point[point] for point in points]

    @model_validator(mode="after")
    def _check_guidelines(self) -> "Criterion":
        if self.guidelines and len(self.guidelines) != self.points:
            raise ValueError(f"has {self.points} points but {len(self.guidelines)} guidelines")
        return self

    def label(self, language: Language) -> str:
        return in_language(self.title, language) or self.name

    def describe(self, language: Language) -> str:
        return in_language(self.description, language)

    def guideline(self, point: int, language: Language) -> str:
        return in_language(self.guidelines[point - 1], language) if self.guidelines else ""


def _with_defaults(value: Any) -> Any:
    """`accuracy` stands for the default criterion, and `{name: accuracy, weight: 2}` alters it."""
    if isinstance(value, str):
        if value not in DEFAULT_CRITERIA:
            raise ValueError(
                f"'{value}' is no default criterion. {suggest(value, DEFAULT_CRITERIA)}"
            )
        value = {"name": value}
    if isinstance(value, dict) and str(value.get("points", 5)) == "5":
        return DEFAULT_CRITERIA.get(str(value.get("name")), {}) | value
    return value


class Criteria(Settings):
    """A criteria file."""

    criteria: list[Annotated[Criterion, BeforeValidator(_with_defaults)]] = Field(
        default_factory=lambda: list(DEFAULT_CRITERIA),
        min_length=1,
        max_length=MAX_CRITERIA,
        validate_default=True,
    )

    @field_validator("criteria")
    @classmethod
    def _refuse_twins(cls, criteria: list[Criterion]) -> list[Criterion]:
        keys = [name_key(criterion.name) for criterion in criteria]
        for criterion, key in zip(criteria, keys, strict=True):
            if keys.count(key) > 1:
                raise ValueError(f"'{criterion.name}' stands twice")
        return criteria
