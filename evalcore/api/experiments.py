"""Analysing an experiment in this process."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalcore.experiments.analysis import summarize
from evalcore.experiments.rows import read_rows
from evalcore.settings.experiment import load_experiment
from evalcore.settings.project import find_project
from evalcore.tables.batch import ReadOptions

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Analysis:
    summary: dict[str, Any]
    """The document that `evalcore experiment analyze --json` prints."""

    @property
    def winner(self) -> str | None:
        winner: str | None = self.summary["winner"]
        return winner

    @property
    def results(self) -> "pd.DataFrame":
        """A row for each metric and each variant other than the control."""
        import pandas as pd

        return pd.DataFrame(self.summary["results"])

    def __repr__(self) -> str:
        return f"<Analysis of {self.summary['experiment']!r}: {self.summary['conclusion']}>"


def analyze(
    experiment: Path | str | Mapping[str, Any],
    table: Any = None,
    *,
    project: Path | str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Analysis:
    """Analyse an experiment, given as a file or a dict.

    `table` is a DataFrame or a file with `user`, `variant` and a column for each metric; then no
    store is needed or made. Without it, the experiment's events in the project's store are used.
    """
    design, found = load_experiment(experiment), find_project(project)
    if table is not None:
        options = ReadOptions(sheet=sheet, encoding=encoding)
        return Analysis(
            summarize(design, read_rows(design, table, zone=found.zone, options=options))
        )
    from evalcore.experiments.live import analyze_stored
    from evalcore.experiments.states import record_of
    from evalcore.store.store import Store

    with Store.open(found) as store:
        return Analysis(analyze_stored(store, record_of(store, design)))
