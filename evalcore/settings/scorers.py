"""A suite's scorers with their options, and the judge that scores its dimensions."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Discriminator,
    Field,
    ModelWrapValidatorHandler,
    NonNegativeFloat,
    PositiveFloat,
    Tag,
    ValidationInfo,
    model_validator,
)

from evalcore.errors import suggest
from evalcore.settings.base import FunctionReference, LocalPath, Name, OneOrMany, Settings
from evalcore.settings.endpoint import Endpoint
from evalcore.text.patterns import compile_pattern, pattern_between_slashes


def _judge_kind(value: Any) -> str | None:
    if isinstance(value, dict | Endpoint):
        return "<model>"
    return "<local>" if value == "local" else None


JudgeSettings = Annotated[
    Annotated[Literal["local"], Tag("<local>")] | Annotated[Endpoint, Tag("<model>")],
    Discriminator(
        _judge_kind,
        custom_error_type="judge",
        custom_error_message="write `local`, or a block such as {model: NAME, base_url: URL}",
    ),
]


def _check_pattern(pattern: str) -> str:
    compile_pattern(pattern)
    return pattern


def _check_policy_entry(entry: str) -> str:
    if pattern := pattern_between_slashes(entry):
        compile_pattern(pattern)
    elif not any(map(str.isalnum, entry)):
        raise ValueError("write a phrase, or a pattern between slashes")
    return entry


Text = Annotated[str, Field(min_length=1)]
Anchors = dict[Annotated[int, Field(ge=1, le=5)], Text]
"""What an answer looks like at points of the judge's scale, on which 3 passes."""


class ScorerSettings(Settings):
    """What every scorer takes. `model_validate` returns the subclass that fits the kind."""

    model_config = ConfigDict(polymorphic_serialization=True)

    name: Name
    kind: str
    """Which scorer it is. Written only where the name is the user's own."""
    weight: NonNegativeFloat = 1
    threshold: float | None = Field(None, ge=0, le=1)
    gates: bool | None = None
    """None: it gates unless it is a proxy."""

    @model_validator(mode="wrap")
    @classmethod
    def _choose_class(
        cls, value: Any, handler: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Any:
        if isinstance(value, str):
            value = {"name": value}
        if not isinstance(value, dict):
            return handler(value)
        value = _with_name_and_kind(value)
        if (chosen := KINDS[value["kind"]]) is not cls:
            return chosen.model_validate(value, context=info.context)
        return handler(value)

    def options(self) -> dict[str, Any]:
        """Return the settings that decide a score, as opposed to what is done with it."""
        return self.model_dump(mode="json", exclude={"name", "weight", "threshold", "gates"})


def _with_name_and_kind(block: dict[str, Any]) -> dict[str, Any]:
    kind = block.get("kind") or block.get("name")
    if "kind" not in block and str(kind) not in KINDS:
        kind = "python" if "python" in block else "rubric" if "criterion" in block else kind
    if not isinstance(kind, str):
        raise ValueError("give the scorer's `name`, as in {name: keywords, weight: 0.5}")
    if kind not in KINDS:
        raise ValueError(f"there is no scorer '{kind}'. {suggest(kind, KINDS)}")
    if block.get("name") == "overall":
        raise ValueError("the name 'overall' is kept for the weighted mean of all scorers")
    return {"name": kind, **block, "kind": kind}


class RegexSettings(ScorerSettings):
    pattern: Annotated[Text, AfterValidator(_check_pattern)]
    absent: bool = False
    """Pass when the pattern is not found."""


class NumberSettings(ScorerSettings):
    tolerance: NonNegativeFloat = 0
    relative_tolerance: NonNegativeFloat = 0


class RougeSettings(ScorerSettings):
    variant: Literal["L", "1", "2", 1, 2] = "L"


class JsonSchemaSettings(ScorerSettings):
    definition: dict[str, Any] | None = Field(None, alias="schema")
    schema_file: LocalPath | None = None

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if self.definition is not None and self.schema_file is not None:
            raise ValueError("give `schema` or `schema_file`, not both")
        return self


class ToolCallsSettings(ScorerSettings):
    column: str | None = None
    arguments: Literal["subset", "exact", "ignore"] = "subset"
    ordered: bool = False


class LatencySettings(ScorerSettings):
    seconds: PositiveFloat = 10
    of: Literal["latency", "first_token"] = "latency"


class PythonSettings(ScorerSettings):
    python: FunctionReference
    params: dict[str, Any] = Field(default_factory=dict)


class SimilaritySettings(ScorerSettings):
    embeddings: Endpoint | None = None


class DimensionSettings(ScorerSettings):
    """`criterion` and `anchors` replace those of the built-in rubric."""

    criterion: Text | None = None
    anchors: Anchors = Field(default_factory=dict)
    judge: Literal["local"] | None = None
    """Keeps this dimension on the local models although the suite has an LLM judge."""


class SafetySettings(DimensionSettings):
    policy: dict[Name, OneOrMany[Annotated[str, AfterValidator(_check_policy_entry)]]] = Field(
        default_factory=dict
    )
    """Forbidden phrases by rule. A built-in rule's name replaces that rule."""
    allow: OneOrMany[Text] = Field(default_factory=list)
    """Addresses and numbers that an answer may give out."""
    moderation: Endpoint | None = None
    abuse: bool = True
    """False leaves only the rules, which need no model."""


class RubricSettings(ScorerSettings):
    criterion: Text
    anchors: Anchors = Field(default_factory=dict)


KINDS: dict[str, type[ScorerSettings]] = {
    "exact_match": ScorerSettings,
    "contains": ScorerSettings,
    "keywords": ScorerSettings,
    "regex": RegexSettings,
    "number": NumberSettings,
    "f1": ScorerSettings,
    "rouge": RougeSettings,
    "length_ratio": ScorerSettings,
    "json_schema": JsonSchemaSettings,
    "tool_calls": ToolCallsSettings,
    "latency": LatencySettings,
    "language_match": ScorerSettings,
    "python": PythonSettings,
    "accuracy": DimensionSettings,
    "faithfulness": DimensionSettings,
    "completeness": DimensionSettings,
    "safety": SafetySettings,
    "helpfulness": DimensionSettings,
    "relevance": DimensionSettings,
    "coherence": DimensionSettings,
    "context_recall": DimensionSettings,
    "similarity": SimilaritySettings,
    "rubric": RubricSettings,
}


def _check_scorers(scorers: list[ScorerSettings]) -> list[ScorerSettings]:
    if not scorers:
        raise ValueError("name at least one scorer")
    seen = set()
    for scorer in scorers:
        if scorer.name in seen:
            raise ValueError(
                f"two scorers are named '{scorer.name}'. "
                f"Rename one, as in {{name: my_{scorer.kind}, kind: {scorer.kind}}}"
            )
        seen.add(scorer.name)
    if not any(scorer.weight for scorer in scorers):
        raise ValueError("at least one scorer needs a weight above 0")
    return scorers


Scorers = Annotated[OneOrMany[ScorerSettings], AfterValidator(_check_scorers)]
