"""A bounded buffer that a background thread posts in batches."""

import atexit
import json
import logging
import math
import os
import random
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Mapping
from datetime import date
from functools import cache
from types import ModuleType
from typing import Any

from evalcore.client.transport import Transport

log = logging.getLogger("evalcore.client")

BUFFER_BYTES = 32_000_000
BATCH_BYTES = 1_000_000
BATCH_ITEMS = 2000
MAX_ITEM_BYTES = 3_900_000
"""With the rest of its batch, an item must fit in the service's 5 MB."""
EXIT_SECONDS = 3.0
_GATHER_SECONDS = 0.2
_LONGEST_WAIT = 15.0
_WARN_EVERY = 60.0
_NEVER_TAKEN = {400, 413, 415, 422}

_senders: "weakref.WeakSet[Sender]" = weakref.WeakSet()


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}"
    if isinstance(value, set | frozenset):
        return list(value)
    for method in ("model_dump", "tolist", "total_seconds"):
        if callable(getattr(value, method, None)):
            return getattr(value, method)()
    return str(value)


_encode = json.JSONEncoder(default=_plain, separators=(",", ":"), skipkeys=True).encode


class Sender:
    """Posts items to their paths as JSON arrays, in order, until the service has taken them."""

    def __init__(self, transport: Transport, buffer_bytes: int = BUFFER_BYTES) -> None:
        self._transport = transport
        self._limit = buffer_bytes
        self._reset()
        _senders.add(self)

    def _reset(self) -> None:
        self.dropped = 0
        self._items: deque[tuple[str, str]] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self._hurry = threading.Event()
        self._running = False
        self._warned: dict[str, float] = {}

    def put(self, path: str, item: Mapping[str, Any]) -> bool:
        """Queue an item, or return False if it was dropped. Never waits and never raises."""
        try:
            # Encoded now, so that the caller may go on to change its objects.
            text = _encode(item)
            if len(text) > MAX_ITEM_BYTES:
                return self.drop(f"it is larger than {MAX_ITEM_BYTES:,} bytes")
            with self._changed:
                if self._bytes + len(text) > self._limit:
                    return self.drop("the buffer is full")
                self._items.append((path, text))
                self._bytes += len(text)
                if not self._running:
                    self._start()
        except Exception as error:
            return self.drop(f"it could not be queued ({type(error).__name__})")
        return True

    def flush(self, timeout: float) -> bool:
        """Wait until nothing is left to send, and return whether that came about."""
        with self._changed:
            if self._bytes:
                self._hurry.set()
            return self._changed.wait_for(lambda: not self._bytes, timeout)

    def warn(self, problem: str, detail: str = "") -> None:
        """Log a problem, at most once a minute."""
        if time.monotonic() - self._warned.get(problem, -math.inf) > _WARN_EVERY:
            self._warned[problem] = time.monotonic()
            log.warning("evalcore: %s. %s", problem, detail)

    def drop(self, cause: str, detail: str = "", count: int = 1) -> bool:
        with self._changed:
            self.dropped += count
        self.warn(f"an item was dropped because {cause}", detail)
        return False

    def _start(self) -> None:
        threading.Thread(target=self._run, name="evalcore-sender", daemon=True).start()
        self._running = True
        # A multiprocessing worker ends without running atexit's handlers.
        if workers := sys.modules.get("multiprocessing.util"):
            _flush_when_worker_ends(workers, os.getpid())

    def _run(self) -> None:
        while True:
            if len(self._items) < BATCH_ITEMS and self._bytes < BATCH_BYTES:
                self._hurry.wait(_GATHER_SECONDS)
                self._hurry.clear()
            with self._changed:
                if not self._items:
                    self._running = False
                    return
            for path, texts in self._take().items():
                self._deliver(path, texts)

    def _take(self) -> dict[str, list[str]]:
        batches: dict[str, list[str]] = {}
        size = count = 0
        while self._items and size < BATCH_BYTES and count < BATCH_ITEMS:
            path, text = self._items.popleft()
            batches.setdefault(path, []).append(text)
            size, count = size + len(text), count + 1
        return batches

    def _deliver(self, path: str, texts: list[str]) -> None:
        wait = 0.25
        while not self._post(path, texts):
            if self._hurry.wait(wait * random.uniform(0.5, 1)):
                self._hurry.clear()
                wait = 0.125
            wait = min(2 * wait, _LONGEST_WAIT)
        with self._changed:
            self._bytes -= sum(map(len, texts))
            self._changed.notify_all()

    def _post(self, path: str, texts: list[str]) -> bool:
        """Return whether the batch is done with: taken, or refused for good."""
        try:
            status, body = self._transport.request("POST", path, f"[{','.join(texts)}]".encode())
        except OSError as error:
            self.warn("the service cannot be reached, so items wait in the buffer", str(error))
            return False
        detail = body[:300].decode(errors="replace")
        if status in _NEVER_TAKEN:
            if len(texts) > 1:  # One bad item must not take the others with it.
                middle = len(texts) // 2
                return self._post(path, texts[:middle]) and self._post(path, texts[middle:])
            self.drop(f"the service answered {status}", detail)
        elif not 200 <= status < 300:
            self.warn(f"the service answered {status}, so items wait in the buffer", detail)
            return False
        elif rejected := _rejections(body):
            self.drop("the service refused it", str(rejected[0])[:300], len(rejected))
        return True


def _rejections(body: bytes) -> list[Any]:
    try:
        return list(json.loads(body)["rejected"])
    except (ValueError, KeyError, TypeError):
        return []


@atexit.register
def _flush_at_exit() -> None:
    deadline = time.monotonic() + EXIT_SECONDS
    for sender in list(_senders):
        if not sender.flush(deadline - time.monotonic()):
            sender.warn("the process is ending, and what is still in the buffer is lost")
            _senders.discard(sender)


@cache
def _flush_when_worker_ends(workers: ModuleType, _process: int) -> None:
    workers.Finalize(None, _flush_at_exit, exitpriority=0)


def _reset_after_fork() -> None:
    # The child has no thread, and what was buffered is the parent's to send.
    for sender in list(_senders):
        sender._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
