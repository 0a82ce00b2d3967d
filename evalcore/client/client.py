"""The live application's connection to evalcore."""

import os
import time
from collections.abc import Callable, Mapping
from typing import Any, Self

from evalcore.client.assignment import Assignment
from evalcore.client.experiments import Experiments
from evalcore.client.sender import BUFFER_BYTES, EXIT_SECONDS, Sender
from evalcore.client.transport import Transport


class Client:
    """Logs events and feedback, and assigns users to experiments.

    Only the constructor raises, for a malformed URL or token. The other methods return at once
    whatever the service does; problems go to the logger `evalcore.client`. One client serves all
    threads, and may be made before a fork. `clock` gives the time of what is sent, in seconds
    since 1970: replace it to replay the past.
    """

    def __init__(
        self,
        url: str,
        token: str | None = None,
        *,
        buffer_bytes: int = BUFFER_BYTES,
        clock: Callable[[], float] = time.time,
    ) -> None:
        transport = Transport(url, token)
        self._sender = Sender(transport, buffer_bytes)
        self._experiments = Experiments(transport, self._sender, clock)
        self._clock = clock

    def log(self, event: Mapping[str, Any] | None = None, /, **fields: Any) -> str:
        """Log one answered request, and return its id, to which feedback can refer.

        The usual fields are `input`, `output`, `context`, `user`, `conversation`, `model`,
        `latency` in seconds, `tokens` and `error`. Any others are kept too.
        """
        return self._send("/v1/events", event, fields, ("id", "event_id", "request_id"))

    def feedback(self, feedback: Mapping[str, Any] | None = None, /, **fields: Any) -> str:
        """Send a user's feedback, and return its id.

        It has a `type`, and either `event` (what `log` returned) or `question` and `answer`.
        """
        return self._send("/v1/feedback", feedback, fields, ("id", "feedback_id"))

    def assign(
        self, experiment: str, user: str | int, default: Mapping[str, Any] | None = None
    ) -> Assignment:
        """Return the user's variant and its config, and log that the user saw it.

        Only a process's first call waits, for up to two seconds, to fetch the experiments. While
        this one is not known, the config is `default`.
        """
        return self._experiments.assign(experiment, user, default)

    def record(self, experiment: str, user: str | int, metric: str, value: float | bool) -> bool:
        """Send a metric's value for an assigned user, and return whether it was queued."""
        return self._experiments.record(experiment, user, metric, value, _new_id())

    def flush(self, timeout: float = 10.0) -> bool:
        """Wait until the buffer is empty, and return whether it is. This also happens at exit."""
        return self._sender.flush(timeout)

    @property
    def dropped(self) -> int:
        """How many items this process lost to a full buffer or the service's refusal."""
        return self._sender.dropped

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.flush(EXIT_SECONDS)

    def _send(
        self,
        path: str,
        given: Mapping[str, Any] | None,
        fields: dict[str, Any],
        id_keys: tuple[str, ...],
    ) -> str:
        try:
            item = {**(given or {}), **fields}
            # The id is made here, so that a batch that is sent twice counts once.
            own = (str(item[key]) for key in id_keys if item.get(key) not in (None, ""))
            item["id"] = name = next(own, None) or _new_id()
            if all(item.get(key) is None for key in _TIME_KEYS):
                item["timestamp"] = self._clock()
        except Exception:
            self._sender.drop("it is not a dictionary of fields")
            return ""
        self._sender.put(path, item)
        return name


_TIME_KEYS = ("timestamp", "@timestamp", "time", "ts", "created_at", "datetime", "时间")


def _new_id() -> str:
    """Ids that rise with time keep the service's index of them quick to extend."""
    return f"{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}"
