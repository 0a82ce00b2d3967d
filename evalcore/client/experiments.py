"""Assigning users in the live application, from definitions that a thread keeps fresh."""

import json
import os
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from typing import Any

from evalcore.client.assignment import Assignment, Definition, user_id
from evalcore.client.sender import Sender
from evalcore.client.transport import Transport
from evalcore.errors import InputError

REFRESH_SECONDS = 5.0
FIRST_WAIT_SECONDS = 2.0
_REMEMBERED_USERS = 100_000
_EVENTS = "/v1/experiments/events"

_instances: "weakref.WeakSet[Experiments]" = weakref.WeakSet()


class _Known(Definition):
    """It is replaced whenever the state changes, so that exposures are sent again after a pause."""

    def __init__(self, described: Mapping[str, Any]) -> None:
        super().__init__(described)
        self.described = described
        self.exposed: set[str] = set()


class Experiments:
    def __init__(self, transport: Transport, sender: Sender, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._transport = transport
        self._sender = sender
        self._known: dict[str, _Known] = {}
        self._reset()
        _instances.add(self)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._fetched = threading.Event()
        self._wait_until: float | None = None

    def assign(self, experiment: str, user: Any, default: Mapping[str, Any] | None) -> Assignment:
        known = self._find(experiment)
        if known is None:
            self._sender.warn(f"the experiment {experiment} is not known, so users get the default")
            return Assignment(None, dict(default or {}), False)
        try:
            name = user_id(user)
        except InputError as error:
            self._sender.warn("a user was given the control", f"To take part, {error}.")
            return known.assign(None)
        assignment = known.assign(name)
        if assignment.running and name not in known.exposed:
            if len(known.exposed) >= _REMEMBERED_USERS:
                known.exposed.clear()  # The service counts a repeated exposure once.
            if self._send(experiment, name, variant=assignment.variant):
                known.exposed.add(name)
        return assignment

    def record(self, experiment: str, user: Any, metric: str, value: Any, item_id: str) -> bool:
        known = self._find(experiment)
        if known is None:
            return self._sender.drop(f"the experiment {experiment} is not known")
        try:
            name, number = user_id(user), known.checked_value(metric, value)
        except InputError as error:
            return self._sender.drop(str(error))
        if known.state != "running":
            return False
        return self._send(experiment, name, metric=metric, value=number, id=item_id)

    def _send(self, experiment: str, user: str, **fields: Any) -> bool:
        item = {"experiment": experiment, "user": user, "timestamp": self._clock(), **fields}
        return self._sender.put(_EVENTS, item)

    def _find(self, experiment: str) -> _Known | None:
        if not self._fetched.is_set():
            self._await_first_fetch()
        return self._known.get(experiment) if isinstance(experiment, str) else None

    def _await_first_fetch(self) -> None:
        with self._lock:
            if self._wait_until is None:
                self._wait_until = time.monotonic() + (0 if self._known else FIRST_WAIT_SECONDS)
                follow = threading.Thread(
                    target=_follow, args=[weakref.ref(self)], name="evalcore-experiments"
                )
                follow.daemon = True
                try:
                    follow.start()
                except RuntimeError:
                    self._sender.warn("no thread can be started to fetch the experiments")
        self._fetched.wait(self._wait_until - time.monotonic())

    def refresh(self) -> None:
        try:
            status, body = self._transport.request("GET", "/v1/experiments")
            if status != 200:
                raise OSError(f"the service answered {status}")
            fresh = {}
            for described in json.loads(body)["experiments"]:
                known = self._known.get(described["name"])
                unchanged = known is not None and known.described == described
                fresh[described["name"]] = known if known and unchanged else _Known(described)
            self._known = fresh
        except (OSError, ValueError, KeyError, TypeError) as error:
            self._sender.warn("experiments cannot be fetched, so the last ones hold", str(error))
        finally:
            self._fetched.set()


def _follow(reference: "weakref.ref[Experiments]") -> None:
    """Ends when the client is no longer used."""
    while experiments := reference():
        experiments.refresh()
        del experiments
        time.sleep(REFRESH_SECONDS)


def _reset_after_fork() -> None:
    for experiments in list(_instances):
        experiments._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
