"""Artifacts of the current flow run. All text is redacted, and a failure only warns."""

import hashlib
import json
import logging
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, Self, cast
from uuid import UUID

import httpx
from prefect import artifacts
from prefect.events.clients import PrefectEventsClient
from prefect.events.worker import EventsWorker
from prefect.settings import get_current_settings

from evalcore.notify.redaction import redact

log = logging.getLogger(__name__)

MAX_MARKDOWN_CHARACTERS = 200_000
PROGRESS_SECONDS = 3


def artifact_key(*words: str) -> str:
    """Return a key of the letters that Prefect allows. Artifacts of one key form a history."""
    text = "-".join(words)
    key = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    # Chinese names would otherwise all share one key.
    return key if key == text else f"{key}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"


@contextmanager
def _optional() -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        log.warning("Prefect did not take an artifact (%s).", type(error).__name__)
        if isinstance(error, httpx.ConnectError):
            _stop_waiting_for_server()


def _stop_waiting_for_server() -> None:
    """It has had a minute. Each later call would wait as long, and each event 7 s at exit."""
    get_current_settings().client.max_retries = 0
    events = getattr(EventsWorker.instance(), "_client", None)  # No setting reaches this.
    if isinstance(events, PrefectEventsClient):
        events._reconnection_attempts = 0


def publish_markdown(key: str, markdown: str, description: str) -> None:
    """Prefect interprets HTML in Markdown, so users' text must come escaped."""
    text = redact(markdown[:MAX_MARKDOWN_CHARACTERS])
    with _optional():
        artifacts.create_markdown_artifact(text, key, description)


def publish_table(key: str, rows: Sequence[Mapping[str, Any]], description: str) -> None:
    plain = json.loads(json.dumps(list(rows), default=_plain))
    table = [
        {name: redact(cell) if isinstance(cell, str) else cell for name, cell in row.items()}
        for row in plain
    ]
    with _optional():
        artifacts.create_table_artifact(table, key, description)


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else str(value)  # NumPy numbers; dates.


def publish_link(key: str, url: str, text: str) -> None:
    with _optional():
        artifacts.create_link_artifact(url, text, key, text)


class ProgressArtifact:
    """Shows what `share` returns, from 0 to 1, every few seconds and at the end of the block."""

    def __init__(self, key: str, description: str, share: Callable[[], float]) -> None:
        self._key = key
        self._share = share
        self._description = description
        self._shown: float | None = None
        self._id: UUID | None = None
        self._finished = threading.Event()
        self._thread = threading.Thread(target=copy_context().run, args=[self._follow], daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._finished.set()
        self._thread.join()

    def _follow(self) -> None:
        while not self._finished.wait(PROGRESS_SECONDS):
            self._show()
        self._show()

    def _show(self) -> None:
        percent = round(100 * min(self._share(), 1), 1)
        if percent == self._shown:
            return
        with _optional():
            if self._id is None:
                created = artifacts.create_progress_artifact(percent, self._key, self._description)
                self._id = cast(UUID, created)
            else:
                artifacts.update_progress_artifact(self._id, percent)
            self._shown = percent
