"""The gate: gives a run its verdict."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from evalcore.errors import InputError, suggest
from evalcore.runs.manifest import RunOptions
from evalcore.runs.records import Run
from evalcore.runs.verdicts import Findings, check_floors, completeness_gaps
from evalcore.scorers.description import ScorerDescription
from evalcore.settings.gate import GateSettings
from evalcore.settings.suite import Suite
from evalcore.store.store import Store


def preflight(
    store: Store, suite: Suite, options: RunOptions, scorers: list[ScorerDescription]
) -> None:
    names = {"overall", *(scorer.name for scorer in scorers)}
    for name in suite.gate.min:
        if name not in names:
            raise InputError(f"gate.min: the suite has no scorer '{name}'. {suggest(name, names)}")


def decide(
    store: Store,
    run: Run,
    statistics: dict[str, Any],
    *,
    stopped: str | None,
    ask_again: Callable[[list[str]], pa.Table] | None,
    rescore: Callable[[pa.Table], pa.Table],
) -> dict[str, Any]:
    settings = GateSettings.model_validate(run.manifest.suite.get("gate", {}))
    findings = Findings(gaps=completeness_gaps(statistics, stopped))
    findings.extend(check_floors(statistics, settings.min, complete=not findings.gaps))
    return findings.as_json() | {"comparison": None}
