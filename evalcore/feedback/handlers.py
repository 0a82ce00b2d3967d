"""Giving each new piece of feedback to the user's own functions, once."""

import asyncio
import inspect
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from sqlalchemy import select

from evalcore.errors import InputError
from evalcore.feedback.cursors import move_cursor, newest_number, read_cursor, start_cursors
from evalcore.feedback.records import Feedback, Filter, column
from evalcore.settings.feedback import Handler
from evalcore.settings.functions import load_function
from evalcore.settings.project import Project
from evalcore.store.locks import LockBusyError
from evalcore.store.schema.feedback import feedback
from evalcore.store.store import Store
from evalcore.text.personal import mask

log = logging.getLogger(__name__)

_AT_ONCE = 100
_MOST_TIMEOUTS = 3
_FAILURES_SHOWN = 5


def _name(project: Project, handler: Handler) -> str:
    """The same wherever the project folder is moved to."""
    types = f" ({', '.join(sorted(handler.types))})" if handler.types else ""
    return handler.python.removeprefix(str(project.folder)).lstrip("/\\") + types


def enrol_handlers(store: Store, project: Project) -> None:
    """Start new handlers from here: one that files tickets must not be given all the past."""
    names = [_name(project, handler) for handler in project.settings.feedback.handlers]
    if new := [name for name in names if read_cursor(store, name) is None]:
        start_cursors(store, new, newest_number(store))


def run_handlers(store: Store, project: Project, stop: threading.Event | None = None) -> None:
    """Call each handler with what it has not seen. Failures are logged, never raised."""
    for handler in project.settings.feedback.handlers:
        name = _name(project, handler)
        # If the lock is taken, its holder goes on until nothing is left.
        with suppress(LockBusyError), store.lock(f"handler:{name}", wait=False):
            try:
                _catch_up(store, name, handler, stop or threading.Event())
            except InputError as error:
                log.warning("The handler %s cannot run, so its feedback waits. %s", name, error)


def _catch_up(store: Store, name: str, handler: Handler, stop: threading.Event) -> None:
    wanted = select(feedback).where(Filter(types=handler.types).condition())
    failures = timeouts = 0
    while cursor := read_cursor(store, name):
        query = wanted.where(column.number > cursor.done).order_by(column.number).limit(_AT_ONCE)
        with store.read() as connection:
            rows = connection.execute(query).all()
        if not rows or timeouts >= _MOST_TIMEOUTS or stop.is_set():
            break
        function = load_function(handler.python)
        for row in rows:
            # Before the call: after a crash, a ticket filed twice could not be taken back.
            move_cursor(store, name, done=row.number)
            outcome = _start(function, asdict(Feedback.of(row)))
            try:
                error = outcome.exception(handler.timeout.total_seconds())
            except TimeoutError:
                error, timeouts = TimeoutError("it did not return in time"), timeouts + 1
            failures += error is not None
            if error and failures <= _FAILURES_SHOWN:
                cause = f"{type(error).__name__}: {mask(str(error))[:200]}"
                log.warning("The handler %s failed on feedback %s (%s).", name, row.id, cause)
            if timeouts >= _MOST_TIMEOUTS or stop.is_set():
                break
    if failures > _FAILURES_SHOWN:
        log.warning("The handler %s failed %s times in all.", name, f"{failures:,}")


def _start(function: Callable[..., Any], item: dict[str, Any]) -> Future[None]:
    """Call in a thread that can be left behind, should the function never return."""
    outcome: Future[None] = Future()

    def call() -> None:
        try:
            if inspect.iscoroutine(result := function(item)):
                asyncio.run(result)
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    threading.Thread(target=call, name="feedback handler", daemon=True).start()
    return outcome
