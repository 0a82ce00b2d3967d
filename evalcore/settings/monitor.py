"""A monitor: where its events come from, and what it watches in them."""

import re
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from evalcore.errors import suggest
from evalcore.settings.base import Duration, LocalPath, Name, OneOrMany, Settings
from evalcore.settings.budget import Budget
from evalcore.settings.loading import load_settings
from evalcore.settings.schedule import Schedule
from evalcore.settings.scorers import JudgeSettings, Scorers

Level = Literal["info", "warning", "error", "critical"]
LEVELS: tuple[Level, ...] = ("info", "warning", "error", "critical")
TRAFFIC = "traffic"
"""The built-in metric: how many events each window holds."""
RATING_COLUMN = "feedback.rating"
VIOLATIONS_COLUMN = "score.violations"
Reads = Literal["requests", "scores", "ratings"]

_AGGREGATES = ["count", "sum", "mean", "median", "spread", "range", "min", "max", "latest", "rate"]
_OTHER_NAMES = {"avg": "mean", "average": "mean", "std": "spread", "last": "latest"}
_SENSITIVITIES = {"low": 0.5, "normal": 1.0, "medium": 1.0, "high": 2.0}
_NEED_A_REFERENCE = {
    *("accuracy", "completeness", "exact_match", "contains", "f1", "rouge", "number"),
    *("length_ratio", "similarity", "context_recall"),
}


def _check_aggregate(name: str) -> str:
    name = _OTHER_NAMES.get(name.lower(), name.lower())
    if name not in _AGGREGATES and not re.fullmatch(r"p[1-9]\d?(\.\d+)?", name):
        hint = suggest(name, [*_AGGREGATES, "p50", "p95", "p99"])
        raise ValueError(f"there is no aggregate '{name}'. {hint}")
    return name


def _read_sensitivity(value: Any) -> Any:
    if isinstance(value, str) and value.isalpha():
        if value not in _SENSITIVITIES:
            raise ValueError("write low, normal, high, or a number from 0.25 to 4")
        return _SENSITIVITIES[value]
    return value


def _check_split(column: str) -> str:
    if column.lower() in ("id", "user", "user_id", "conversation", "input", "output", "context"):
        raise ValueError(f"split by a column with a few values, such as model, not by '{column}'")
    return column


Split = Annotated[str, Field(min_length=1), AfterValidator(_check_split)]
Sensitivity = Annotated[float, Field(ge=0.25, le=4), BeforeValidator(_read_sensitivity)]


class MetricSettings(Settings):
    column: str | None = Field(None, min_length=1)
    aggregate: Annotated[str, AfterValidator(_check_aggregate)] = "mean"
    better: Literal["lower", "higher", "either"] = "either"
    warning: float | None = None
    error: float | None = None
    critical: float | None = None
    unit: str | None = Field(None, max_length=20)
    by: Split | None = None
    sensitivity: Sensitivity | None = None

    @property
    def side(self) -> int:
        """The direction of trouble: 1 for up, -1 for down, 0 for both."""
        return {"lower": 1, "higher": -1, "either": 0}[self.better]

    @property
    def reads(self) -> Reads:
        if self.column == RATING_COLUMN:
            return "ratings"
        return "scores" if (self.column or "").startswith("score.") else "requests"

    @property
    def thresholds(self) -> dict[Level, float]:
        given = {level: getattr(self, level) for level in LEVELS[1:]}
        return {level: value for level, value in given.items() if value is not None}

    @property
    def quantile(self) -> float | None:
        if self.aggregate == "median":
            return 0.5
        return float(self.aggregate[1:]) / 100 if self.aggregate.startswith("p") else None

    @property
    def suffix(self) -> str:
        """What follows a value when it is written out."""
        if self.aggregate == "rate":
            return "%"
        return f" {self.unit}" if self.unit else ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.column is None and self.aggregate != "count":
            raise ValueError("'column' is missing. Only `aggregate: count` does without one")
        limits = list(self.thresholds.values())
        if limits and not self.side:
            raise ValueError("thresholds need a direction: add `better: lower` or `better: higher`")
        if limits != sorted(limits, reverse=self.side < 0):
            way = "rise" if self.side > 0 else "fall"
            raise ValueError(
                f"with `better: {self.better}`, warning, error and critical must {way}"
            )
        if self.aggregate == "rate" and not all(0 <= limit <= 100 for limit in limits):
            raise ValueError("a rate's thresholds are in percent, from 0 to 100")
        return self


class ScoringSettings(Settings):
    scorers: Scorers
    sample: int = Field(20, ge=1, le=5000)
    """Answers scored in each window."""
    seed: int = Field(0, ge=0)
    judge: JudgeSettings | None = None
    """None: the project's."""
    budget: Budget | None = None
    """For one call of the monitor. The project's `daily_budget` holds too."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for scorer in self.scorers:
            if scorer.kind in _NEED_A_REFERENCE:
                raise ValueError(
                    f"'{scorer.name}' needs a reference answer, which live requests do not have. "
                    "Use faithfulness, safety, relevance or a rubric"
                )
        return self


class Monitor(Settings):
    name: Name
    source: OneOrMany[LocalPath] = Field(default_factory=list)
    """Log files, with wildcards. Empty: the events sent to the service."""
    columns: dict[str, str] = Field(default_factory=dict)
    encoding: str | None = None
    window: Duration = Field(timedelta(hours=1), ge=timedelta(minutes=1), le=timedelta(days=7))
    grace: Duration | None = Field(None, ge=timedelta(0), le=timedelta(days=7))
    cooldown: Duration = Field(timedelta(minutes=5), ge=timedelta(0))
    sensitivity: Sensitivity = 1.0
    by: Split | None = None
    metrics: dict[Name, MetricSettings] = Field(default_factory=dict, max_length=50)
    scoring: ScoringSettings | None = None
    schedule: Schedule | None = None

    @property
    def wait(self) -> timedelta:
        """How long after its end a window is held open for late events."""
        return min(self.window, timedelta(minutes=5)) if self.grace is None else self.grace

    @property
    def score_metrics(self) -> dict[str, MetricSettings]:
        """A metric for each scorer. An unsafe answer is also counted, not just averaged."""
        scorers = self.scoring.scorers if self.scoring else []
        metrics = {
            s.name: MetricSettings(column=f"score.{s.name}", better="higher") for s in scorers
        }
        if any(scorer.kind == "safety" for scorer in scorers):
            metrics["violations"] = MetricSettings(
                column=VIOLATIONS_COLUMN, aggregate="sum", better="lower", warning=1
            )
        return metrics

    @cached_property
    def watched(self) -> dict[str, MetricSettings]:
        """The file's metrics, after which come one for each scorer that has none, and traffic."""
        metrics, taken = dict(self.metrics), {metric.column for metric in self.metrics.values()}
        for name, metric in self.score_metrics.items():
            if metric.column not in taken:
                metrics.setdefault(name, metric)
        metrics = {n: m.model_copy(update={"by": m.by or self.by}) for n, m in metrics.items()}
        return metrics | {TRAFFIC: metrics.get(TRAFFIC, MetricSettings(aggregate="count"))}

    @property
    def watches_only_ratings(self) -> bool:
        reads = {metric.reads for name, metric in self.watched.items() if name != TRAFFIC}
        return reads == {"ratings"}

    @field_validator("window")
    @classmethod
    def _check_window(cls, window: timedelta) -> timedelta:
        if window.microseconds:
            raise ValueError("use a whole number of seconds")
        return window

    @field_validator("metrics")
    @classmethod
    def _check_traffic(cls, metrics: dict[str, MetricSettings]) -> dict[str, MetricSettings]:
        traffic = metrics.get(TRAFFIC)
        if traffic and (traffic.aggregate != "count" or traffic.column not in (None, "timestamp")):
            raise ValueError(
                f"'{TRAFFIC}' is the number of events: it takes `aggregate: count` and no column"
            )
        return metrics

    @field_validator("source")
    @classmethod
    def _check_patterns(cls, patterns: list[Path]) -> list[Path]:
        if any("**" in part and part != "**" for path in patterns for part in path.parts):
            raise ValueError("`**` stands for folders, as in logs/**/*.jsonl")
        return patterns

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if not self.source and (self.columns or self.encoding):
            raise ValueError("`columns` and `encoding` describe log files, so they need a `source`")
        scored = [metric.column or "" for metric in self.score_metrics.values()]
        for name, metric in self.metrics.items():
            if metric.reads == "scores" and metric.column not in scored:
                hint = suggest(metric.column or "", scored) if scored else "Add `scoring:`."
                raise ValueError(f"'{name}' reads {metric.column}, which no scorer gives. {hint}")
        return self


def load_monitor(path: Path) -> Monitor:
    return load_settings(Monitor, path, name=path.stem)
