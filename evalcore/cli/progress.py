"""A run's progress on standard error: a live bar in a terminal, a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from evalcore.cli.output import note
from evalcore.runs.progress import RunProgress

_LOG_SECONDS = 10


def describe(progress: RunProgress, seconds: float) -> str:
    """Return the counts, rate, waits, errors, spend and time left as one line."""
    if progress.stage != "answering":
        return progress.stage
    answered, total, spent = progress.answered, progress.total, progress.meter.spent
    parts = [f"{answered:,}/{total:,} answered, {progress.scored:,} scored"]
    if rate := max(0, answered - progress.kept) / max(seconds, 0.001):
        parts.append(f"{rate:,.1f}/s" if rate >= 1 else f"{rate * 60:.1f}/min")
        if answered < total:
            parts.append(f"{timedelta(seconds=round((total - answered) / rate))} left")
    if progress.activity.waiting:
        parts.append(f"{progress.activity.waiting} waiting to retry")
    if progress.errors:
        parts.append(f"{progress.errors:,} errors")
    if spent.tokens:
        parts.append(f"{spent.tokens:,} tokens" + (f", ${spent.cost:.3f}" if spent.cost else ""))
    return " | ".join(parts)


@contextmanager
def show_progress() -> Iterator[RunProgress]:
    progress, done = RunProgress(), threading.Event()
    with ExitStack() as display:
        live = sys.stderr.isatty()
        show = _bar(progress, display) if live else note

        def watch() -> None:
            began = shown = time.monotonic()
            while not done.wait(0.2):
                now = time.monotonic()
                began = now if progress.stage == "loading" else began
                if live or now - shown > _LOG_SECONDS:
                    shown = now
                    show(describe(progress, now - began))

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield progress
        finally:
            done.set()
            watcher.join()


def _bar(progress: RunProgress, display: ExitStack) -> Callable[[str], None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(bar_width=20), TextColumn("{task.description}", markup=False)
    bar = display.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))
    task = bar.add_task("loading", total=None)
    return lambda line: bar.update(
        task,
        description=line,
        total=2 * progress.total or None,
        completed=progress.answered + progress.scored,
    )
