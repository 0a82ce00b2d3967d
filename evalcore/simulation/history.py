"""The story that `evalcore simulate` plays, told in the commands that a team would type."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evalcore.api.example import example_files
from evalcore.experiments import states
from evalcore.feedback.records import Filter, list_feedback
from evalcore.reports.numbers import counted
from evalcore.review.exporting import blank_sheet
from evalcore.review.reviews import find_review
from evalcore.settings.experiment import load_experiment
from evalcore.settings.project import Project
from evalcore.simulation import raters
from evalcore.simulation.traffic import TAG, Traffic
from evalcore.store.store import Store
from evalcore.tables.writer import write_table
from evalcore.web.links import remember_address, site_url
from evalcore.web.serving import serving
from evalcore.web.tokens import create_token, revoke_token

DAYS = 21
"""Always holds a full week from Monday, and the week before it."""
_EXPERIMENT_DAYS = 6
_REVIEW = "simulated"
_GROWTH = {3: "half of the policies", 4: "added warranty", 5: "added accounts"}
_HASTY_QUOTE = '{{ passages[0] | truncate(24, end="…") }}\n'


class History:
    """Each method is a chapter, and yields a line on what came of each step."""

    def __init__(self, project: Project, store: Store, evalcore: Callable[..., Any]) -> None:
        """`evalcore` runs a command in the project, and returns the JSON that it printed."""
        self._project, self._store, self._evalcore = project, store, evalcore

    def play(self) -> Iterator[str]:
        chapters = (self._runs, self._review, self._traffic, self._watching, self._feedback)
        shipped = [self._project.folder / name for name in example_files() if name != "README.md"]
        with _put_back(shipped):  # Ctrl-C may come just while an edit is being undone.
            for chapter in chapters:
                yield from chapter()

    def _runs(self) -> Iterator[str]:
        """The knowledge base grows, a hasty edit is caught, and the edit is undone."""
        yield self._run("recorded", "first look", "--no-baseline")
        self._evalcore("baseline", "set", "recorded")  # In CI no run pins itself.
        policies = {
            path: path.read_text(encoding="utf-8").split("\n## ")
            for path in (self._project.folder / "knowledge").glob("*.md")
        }
        for sections, label in _GROWTH.items():
            with _edited({p: "\n## ".join(parts[: 1 + sections]) for p, parts in policies.items()}):
                yield self._run("app", label, "--no-baseline")
        yield self._run("app", "added membership", "--no-baseline")
        self._evalcore("baseline", "set", "app")
        with _edited({self._project.folder / "prompts" / "quote.md": _HASTY_QUOTE}):
            yield self._run("app", "shorter replies")
        yield self._run("app", "edit undone")

    def _run(self, suite: str, label: str, *options: str) -> str:
        summary = self._evalcore("run", suite, "--label", label, *options)
        mean = summary["scores"]["overall"]["mean"]
        return f"Run of {suite}, {label}: {mean:.3f}, {summary['verdict']}."

    def _review(self) -> Iterator[str]:
        named = [part for name in raters.LENIENCY for part in ("--rater", name)]
        self._evalcore("review", "create", _REVIEW, "--run", "app", "--size", "60", *named)
        ratings = raters.fill_in(blank_sheet(self._store, find_review(self._store, _REVIEW)))
        with TemporaryDirectory() as folder:
            sheet = Path(folder, "ratings.csv")
            with sheet.open("wb") as file:
                write_table(file, sheet.suffix, ratings)
            imported = self._evalcore("review", "import", str(sheet), "--name", _REVIEW)
        yield f"Review: {counted(imported['ratings'], 'rating')} by three simulated raters."

    def _traffic(self) -> Iterator[str]:
        project, store, end = self._project, self._store, datetime.now(UTC)
        trial = end - timedelta(days=_EXPERIMENT_DAYS)
        address, token = site_url(project, store), create_token(store, "application", TAG)
        try:
            with serving(project, port=0) as served:
                traffic = Traffic(project.folder / "app.py", served.url, str(token), end)
                traffic.play(end - timedelta(days=DAYS), trial)
                states.start(
                    store, load_experiment(project.find_file("experiments", "tone")), trial
                )
                traffic.play(trial, end)
        finally:
            revoke_token(store, "application", TAG)
            remember_address(store, address)  # Links must not lead to the port that was borrowed.
        yield f"Traffic: {counted(traffic.requests, 'simulated request')} in {DAYS} days."

    def _watching(self) -> Iterator[str]:
        found = self._evalcore("monitor", "production")
        still_open = sum(not incident["resolved"] for incident in found["incidents"])
        yield (
            f"Monitor: {counted(found['windows'], 'window')} and "
            f"{counted(len(found['incidents']), 'incident')}, {still_open} still open."
        )
        for summary in self._evalcore("experiment", "check"):
            yield f"Experiment {summary['experiment']}: {summary['conclusion']}"

    def _feedback(self) -> Iterator[str]:
        waiting = Filter(states=["pending"])
        ids = [item.id for item in list_feedback(self._store, waiting, oldest_first=True)]
        decided = len(ids) // 3
        if decided:
            self._evalcore(
                "feedback", "approve", *ids[:decided], "--reviewer", "Simulated reviewer"
            )
        settings = self._project.folder / "evalcore.yaml"
        without_models = settings.read_text(encoding="utf-8") + "feedback: {use_models: false}\n"
        with _edited({settings: without_models}):
            report = self._evalcore("feedback", "weekly")
        yield (
            f"Feedback: {report['total']:,} pieces in last week's report, and "
            f"{counted(len(ids) - decided, 'correction')} in the inbox."
        )


@contextmanager
def _edited(texts: dict[Path, str]) -> Iterator[None]:
    with _put_back(texts):
        for path, text in texts.items():
            path.write_text(text, encoding="utf-8")
        yield


@contextmanager
def _put_back(paths: Iterable[Path]) -> Iterator[None]:
    before = {path: path.read_bytes() for path in paths}
    try:
        yield
    finally:
        for path, content in before.items():
            if path.read_bytes() != content:
                path.write_bytes(content)
