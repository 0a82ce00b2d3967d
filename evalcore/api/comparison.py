"""Comparing two runs, or two tables of scores."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from evalcore.errors import InputError
from evalcore.runs.baseline_files import named_baseline
from evalcore.runs.baselines import Baseline
from evalcore.runs.compare_runs import Comparison, Tolerance, compare_runs, compare_tables
from evalcore.runs.records import Run, find_run
from evalcore.runs.score_tables import table_side
from evalcore.settings.project import find_project
from evalcore.store.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from evalcore.api.evaluation import Evaluation

Comparable: TypeAlias = "Evaluation | str | Path | pd.DataFrame"


def compare(
    baseline: Comparable,
    candidate: Comparable,
    *,
    tolerance: Tolerance | None = None,
    project: Path | str | None = None,
) -> Comparison:
    """Test whether `candidate` is worse than `baseline`, sample by sample.

    Give two runs (what `evaluate` returned, or ids; the baseline may be an exported file), or two
    DataFrames with `id` and `score.NAME` columns. `tolerance` replaces that of the suite.
    """
    given: dict[str, Any] = {"baseline": baseline, "candidate": candidate}
    if all(hasattr(side, "columns") for side in given.values()):
        before, after = (table_side(frame, label) for label, frame in given.items())
        return compare_tables(before, after, tolerance)
    if not all(isinstance(side, str | Path) or _is_run(side) for side in given.values()):
        raise InputError("Compare two runs or two DataFrames. A run's DataFrame is its `.results`.")
    old, new = given.values()
    with Store.open(find_project(project)) as store:
        return compare_runs(
            store,
            Baseline.of(old.run) if _is_run(old) else named_baseline(store, str(old)),
            new.run if _is_run(new) else find_run(store, str(new)),
            tolerance=tolerance,
        )


def _is_run(side: object) -> bool:
    return isinstance(getattr(side, "run", None), Run)
