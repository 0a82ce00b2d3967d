"""How far a run has got, for whoever watches it from another thread."""

import threading
from dataclasses import dataclass, field

from evalcore.models.caller import Activity
from evalcore.models.meter import Meter


@dataclass
class RunProgress:
    stage: str = "loading"
    run: str | None = None
    total: int = 0
    kept: int = 0
    """Answers that an earlier attempt or run had already got."""
    activity: Activity = field(default_factory=Activity)
    meter: Meter = field(default_factory=Meter)
    # By chunk, so that a retried step counts once.
    _answered: dict[int, tuple[int, int]] = field(default_factory=dict)
    _scored: dict[int, int] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def set_answered(self, chunk: int, rows: int, errors: int) -> None:
        with self._lock:
            self._answered[chunk] = (rows, errors)

    def set_scored(self, chunk: int, rows: int) -> None:
        with self._lock:
            self._scored[chunk] = rows

    @property
    def answered(self) -> int:
        with self._lock:
            return sum(rows for rows, _ in self._answered.values())

    @property
    def errors(self) -> int:
        with self._lock:
            return sum(errors for _, errors in self._answered.values())

    @property
    def scored(self) -> int:
        with self._lock:
            return sum(self._scored.values())
