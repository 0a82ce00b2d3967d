"""The suites that a sweep runs: one for each combination of its factors."""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from evalcore.errors import InputError, suggest
from evalcore.settings.loading import load_settings
from evalcore.settings.suite import Suite
from evalcore.settings.sweep import ModelChoice, SweepSettings
from evalcore.settings.targets import LocalTarget, ModelTarget

_LABEL_CHARACTERS = 32


@dataclass(frozen=True)
class Combination:
    levels: dict[str, str]
    """The label of its level of each factor that has several."""
    suite: Suite

    @property
    def label(self) -> str:
        return ", ".join(
            f"{name.removeprefix('params.')}={level}" if name.startswith("params.") else level
            for name, level in self.levels.items()
        )


def sweep_of(suite: Suite) -> SweepSettings:
    if suite.sweep is None:
        raise InputError(
            f"The suite {suite.name} has no `sweep:` block. Add one, such as "
            "`sweep: {system_file: [a.md, b.md], params: {temperature: [0, 0.7]}}`."
        )
    names = ["overall", *(each.name for each in suite.scorers)]
    if (scorer := suite.sweep.rank_by) not in names:
        hint = suggest(scorer, names)
        raise InputError(f"sweep.rank_by: the suite has no scorer '{scorer}'. {hint}")
    return suite.sweep


def combinations(suite: Suite) -> list[Combination]:
    factors, base = sweep_of(suite).factors(), suite.target
    if not isinstance(base, ModelTarget | LocalTarget):
        raise InputError(
            "A sweep varies prompts and models, so it needs a `model` or `local` target."
        )
    labelled = [zip(_labels(levels), levels, strict=True) for levels in factors.values()]
    planned = []
    for chosen in product(*labelled):
        target, levels = base.model_dump(exclude_unset=True), {}
        for name, (label, level) in zip(factors, chosen, strict=True):
            target = _with_level(target, name, level)
            if len(factors[name]) > 1:
                levels[name] = label
        changes = {"target": load_settings(type(base), target), "sweep": None}
        planned.append(Combination(levels, suite.model_copy(update=changes)))
    return planned


def _with_level(target: dict[str, Any], factor: str, level: Any) -> dict[str, Any]:
    if isinstance(level, ModelChoice):
        return _with_model(target, level)
    if factor.startswith("params."):
        return _with_params(target, {factor.removeprefix("params."): level})
    given = f"{factor}_file" if isinstance(level, Path) else factor
    return target | {factor: None, f"{factor}_file": None, given: level}


def _with_model(target: dict[str, Any], choice: ModelChoice) -> dict[str, Any]:
    given = choice.model_dump(exclude_unset=True, exclude={"params"})
    if "local" in target:
        given["local"] = given.pop("model")
    # A key belongs to its address, and a price to its model.
    dropped = set()
    if choice.base_url not in (None, target.get("base_url")):
        dropped |= {"api_key_env", "api_version", "price"}
    if choice.model != target.get("model"):
        dropped.add("price")
    kept = {key: value for key, value in target.items() if key not in dropped}
    return _with_params(kept | given, choice.params)


def _with_params(target: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    params = target.get("params", {}) | changes
    removed = {name for name, value in changes.items() if value is None}
    return target | {"params": {name: params[name] for name in params if name not in removed}}


def _labels(levels: list[Any]) -> list[str]:
    labels = [_label(level) for level in levels]
    return [
        f"{label} ({position})" if labels.count(label) > 1 else label
        for position, label in enumerate(labels, 1)
    ]


def _label(level: Any) -> str:
    if isinstance(level, ModelChoice):
        return level.model
    if isinstance(level, Path):
        return level.name
    text = level if isinstance(level, str) else json.dumps(level, ensure_ascii=False, default=str)
    text = " ".join(text.split()) or "(empty)"
    return text if len(text) <= _LABEL_CHARACTERS else text[: _LABEL_CHARACTERS - 1] + "…"
