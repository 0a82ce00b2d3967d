"""The experiment file: variants or factors, the metrics that judge them, and the decision rule."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from evalcore.client.assignment import LARGEST_VALUE
from evalcore.errors import suggest
from evalcore.settings.base import Name, Settings
from evalcore.settings.loading import load_settings
from evalcore.tables.cells import text_of
from evalcore.tables.header import name_key
from evalcore.text.tokens import fold

MAX_VARIANTS = 256
MAX_METRICS = 50
ROW_FIELDS = ("user", "variant", "timestamp")
Config = dict[str, JsonValue]


def _check_label(label: str) -> str:
    if not 0 < len(label) <= 100 or label != label.strip() or not label.isprintable():
        raise ValueError("a name has 1 to 100 characters on one line")
    return label


def _scalar_as_text(value: Any) -> Any:
    return text_of(value) if isinstance(value, int | float) else value


def parse_share(value: Any) -> Any:
    is_percent = isinstance(value, str) and value.strip().endswith("%")
    return float(value.strip()[:-1]) / 100 if is_percent else value


def _check_config(config: Config) -> Config:
    json.dumps(config, allow_nan=False)
    return config


Label = Annotated[str, BeforeValidator(_scalar_as_text), AfterValidator(_check_label)]
Share = Annotated[float, BeforeValidator(parse_share)]
"""0.05 or 5%."""
CheckedConfig = Annotated[
    Config, BeforeValidator(lambda value: value or {}), AfterValidator(_check_config)
]


class VariantSettings(Settings):
    weight: float = Field(1, ge=0, le=1e9)
    config: CheckedConfig = Field(default_factory=dict)


class MetricSettings(Settings):
    better: Literal["higher", "lower"]
    unit: str | None = Field(None, max_length=30)
    guardrail: bool = False
    tolerance: Share = Field(0, ge=0, lt=1)
    """The share of the control's mean that a guardrail may lose without being harmed."""
    min_effect: Share | None = Field(None, gt=0)
    """The smallest gain worth shipping, as a share of the control's mean."""
    per_user: Literal["mean", "sum", "max", "min"] = "mean"
    default: float | None = Field(None, ge=-LARGEST_VALUE, le=LARGEST_VALUE)
    """The value of a user who gave none."""
    covariate: str | None = None
    """A column measured before the experiment, for CUPED."""
    event: str | None = None
    """A column of logged events: `latency`, `score.faithfulness`, `feedback.rating`..."""
    monitor: Name | None = None
    """The monitor whose log files hold `event`, if requests are not sent to the service."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.monitor and not (self.event or self.covariate):
            raise ValueError("`monitor` needs `event`, the column of its logs")
        if self.event and name_key(self.event) in ROW_FIELDS:
            raise ValueError("`event` names a column of numbers, such as `latency`")
        if self.tolerance and not self.guardrail:
            raise ValueError("`tolerance` needs `guardrail: true`")
        return self

    @property
    def sign(self) -> int:
        """Turns a difference into a gain."""
        return 1 if self.better == "higher" else -1

    @property
    def when_missing(self) -> float | None:
        return 0.0 if self.default is None and self.per_user == "sum" else self.default


@dataclass(frozen=True)
class Variant:
    name: str
    share: float
    config: Config
    """The experiment's own config, with the variant's or its levels' merged in."""
    levels: dict[str, str]


class Experiment(Settings):
    name: Name
    hypothesis: str | None = None
    config: CheckedConfig = Field(default_factory=dict)
    variants: dict[Label, VariantSettings] = Field(default_factory=dict, max_length=MAX_VARIANTS)
    factors: dict[Label, dict[Label, CheckedConfig]] = Field(default_factory=dict)
    control: Annotated[str, BeforeValidator(_scalar_as_text)] | dict[Label, Label] | None = None
    metrics: dict[Label, MetricSettings] = Field(min_length=1, max_length=MAX_METRICS)
    min_sample_size: int = Field(100, ge=1)
    planned_sample_size: int = Field(1000, ge=10, le=10**10)
    """The users in each variant at which the test is most sensitive."""
    significance: Share = Field(0.05, ge=1e-6, le=0.5)
    pause_on_harm: bool = False
    columns: dict[Label, Label] = Field(default_factory=dict)

    @field_validator("variants", mode="before")
    @classmethod
    def _expand_variants(cls, variants: Any) -> Any:
        if isinstance(variants, list) and all(isinstance(v, str | int | float) for v in variants):
            _refuse_lookalikes([str(name) for name in variants], "variants")
            variants = dict.fromkeys(variants)
        if isinstance(variants, dict):
            return {name: {} if given is None else given for name, given in variants.items()}
        return variants

    @field_validator("factors", mode="before")
    @classmethod
    def _expand_factors(cls, factors: Any) -> Any:
        if isinstance(factors, dict):
            return {factor: _levels(str(factor), levels) for factor, levels in factors.items()}
        return factors

    @field_validator("factors")
    @classmethod
    def _check_factors(cls, factors: dict[str, dict[str, Config]]) -> Any:
        setters: dict[tuple[str, ...], str] = {}
        for factor, levels in factors.items():
            if len(levels) < 2:
                raise ValueError(f"'{factor}' needs at least two levels")
            _refuse_lookalikes(list(levels), f"levels of '{factor}'")
            for path in {path for config in levels.values() for path in _paths(config)}:
                if (first := setters.setdefault(path, factor)) != factor:
                    raise ValueError(f"'{first}' and '{factor}' both set `{'.'.join(path)}`")
        if (cells := prod(map(len, factors.values()))) > MAX_VARIANTS:
            raise ValueError(f"these make {cells:,} combinations; the limit is {MAX_VARIANTS}")
        return factors

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.variants) == bool(self.factors):
            raise ValueError("give either `variants` or `factors`")
        if self.variants and sum(v.weight > 0 for v in self.variants.values()) < 2:
            raise ValueError("at least two variants need a weight above zero")
        _refuse_lookalikes(list(self.variants), "variants")
        names = [*ROW_FIELDS, *self.factors, *self.metrics]
        if len(set(map(name_key, names))) < len(names):
            raise ValueError(
                "metrics and factors need names that differ from each other and from "
                + ", ".join(ROW_FIELDS)
            )
        for name in self.columns.keys() - {*names, *self.covariates}:
            raise ValueError(f"columns: there is no field '{name}'. {suggest(name, names)}")
        for name in self.covariates & set(names):
            raise ValueError(f"the covariate '{name}' needs a name that no metric has")
        if any(metric.min_effect for metric in list(self.metrics.values())[1:]):
            raise ValueError("`min_effect` belongs to the first metric, which decides")
        if not self.control_variant.share:
            raise ValueError("the control needs a weight above zero")
        return self

    @property
    def primary(self) -> str:
        return next(iter(self.metrics))

    @property
    def covariates(self) -> set[str]:
        return {metric.covariate for metric in self.metrics.values() if metric.covariate}

    @cached_property
    def cells(self) -> list[Variant]:
        """Every variant in the file's order; for factors, every combination of levels."""
        if self.variants:
            total = sum(variant.weight for variant in self.variants.values())
            return [
                Variant(name, variant.weight / total, _merge(self.config, variant.config), {})
                for name, variant in self.variants.items()
            ]
        combinations = [
            dict(zip(self.factors, levels, strict=True))
            for levels in product(*self.factors.values())
        ]
        return [
            Variant(
                ",".join(f"{factor}={level}" for factor, level in levels.items()),
                1 / len(combinations),
                _merge(self.config, *(self.factors[f][level] for f, level in levels.items())),
                levels,
            )
            for levels in combinations
        ]

    @cached_property
    def control_variant(self) -> Variant:
        """The one that `control` names, else the one called control, else the first."""
        by_name = {cell.name: cell for cell in self.cells}
        if self.control is None:
            called = [cell for cell in self.cells if cell.name.lower() == "control"]
            return (called or self.cells)[0]
        if isinstance(self.control, str):
            if self.control not in by_name:
                hint = suggest(self.control, by_name)
                raise ValueError(f"control: there is no variant '{self.control}'. {hint}")
            return by_name[self.control]
        for cell in self.cells:
            if self.control.items() <= cell.levels.items():
                return cell
        raise ValueError("control: name a variant, or give levels of the factors")


def label_key(label: str) -> str:
    """Return what `Plain` and `plain`, or `1` and `1.0`, have in common."""
    try:
        return repr(float(label))
    except ValueError:
        return "".join(fold(label).split())


def _refuse_lookalikes(labels: list[str], what: str) -> None:
    seen: set[str] = set()
    for label in labels:
        if label_key(label) in seen:
            raise ValueError(f"two {what} are named '{label}', or nearly so")
        seen.add(label_key(label))


def _levels(factor: str, levels: Any) -> Any:
    """A list gives the values of the config key that has the factor's name."""
    if isinstance(levels, list):
        if not all(isinstance(level, str | int | float) for level in levels):
            raise ValueError(f"give the levels of '{factor}' names: {{short: {{...}}, long: ...}}")
        _refuse_lookalikes([str(level) for level in levels], f"levels of '{factor}'")
        return {level: {factor: level} for level in levels}
    if not isinstance(levels, dict):
        return levels
    return {name: _level_config(factor, given) for name, given in levels.items()}


def _level_config(factor: str, given: Any) -> Any:
    if isinstance(given, dict):
        is_wrapped = list(given) == ["config"] and isinstance(given["config"], dict)
        return given["config"] if is_wrapped else given
    return {} if given is None else {factor: given}


def _paths(config: Config) -> list[tuple[str, ...]]:
    return [
        (key, *rest)
        for key, value in config.items()
        for rest in (_paths(value) if isinstance(value, dict) else [()])
    ]


def _merge(*configs: Config) -> Config:
    merged: Config = {}
    for key, value in (item for config in configs for item in config.items()):
        earlier = merged.get(key)
        nested = isinstance(earlier, dict) and isinstance(value, dict)
        merged[key] = _merge(earlier, value) if nested else value  # type: ignore[arg-type]
    return merged


def load_experiment(source: Path | str | Mapping[str, Any]) -> Experiment:
    """Read an experiment. Its name defaults to that of its file."""
    name = "experiment" if isinstance(source, Mapping) else Path(source).stem
    return load_settings(Experiment, source, name=name)
