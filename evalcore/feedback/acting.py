"""What follows the arrival of feedback. Any process may do it, as often as it likes."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from evalcore.events.clock import to_micros
from evalcore.feedback.alerts import alert_team
from evalcore.feedback.handlers import run_handlers
from evalcore.feedback.linking import link_late_events
from evalcore.feedback.records import column
from evalcore.notify.outbox import deliver
from evalcore.settings.project import Project
from evalcore.store.store import Store

log = logging.getLogger(__name__)

GATHER_SECONDS = 1.0
IDLE_SECONDS = 30.0
_EVENTS_COME_WITHIN = timedelta(hours=3)  # A monitor copies its logs hourly.


def notify_team(store: Store, project: Project, *, gather: bool) -> None:
    alert_team(store, project, gather=gather)
    deliver(store, project, only_due=True)


def pass_on(store: Store, project: Project, stop: threading.Event | None = None) -> None:
    recent = column.time > to_micros(datetime.now(UTC) - _EVENTS_COME_WITHIN)
    link_late_events(store, recent, column.question.is_(None))
    run_handlers(store, project, stop)


def act(store: Store, project: Project) -> None:
    """Act at once, on a file that has come whole."""
    notify_team(store, project, gather=False)
    pass_on(store, project)


@contextmanager
def acting_in_background(store: Store, project: Project) -> Iterator[Callable[[], None]]:
    """Act until the block ends. Yields the function by which to say that feedback has come."""
    stop = threading.Event()

    def repeat(duty: Callable[[], None], woken: threading.Event) -> None:
        while not stop.wait(GATHER_SECONDS):
            woken.clear()
            try:
                duty()
            except Exception as error:  # The database may be back in a moment.
                log.warning("Acting on feedback failed (%s). Trying again.", type(error).__name__)
            if not stop.is_set():
                woken.wait(IDLE_SECONDS)

    # A thread each, so that neither a slow handler nor a slow channel holds up the other.
    duties = [
        lambda: notify_team(store, project, gather=True),
        lambda: pass_on(store, project, stop),
    ]
    signals = [threading.Event() for _ in duties]
    threads = [
        threading.Thread(target=repeat, args=pair, name="feedback", daemon=True)
        for pair in zip(duties, signals, strict=True)
    ]

    def wake() -> None:
        for signal in signals:
            signal.set()

    for thread in threads:
        thread.start()
    try:
        yield wake
    finally:
        stop.set()
        wake()
        for thread in threads:
            thread.join(2)
