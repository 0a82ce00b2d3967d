"""Whether users reached the variants as designed, and how fast they come."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evalcore.experiments.users import Users
from evalcore.settings.experiment import Experiment
from evalcore.stats.counts import sequential_split_p, split_p

BROKEN_P = 0.001
MOST_MIXED = 0.05
"""Users who saw several variants are left out, which is harmless only while they are few."""
_DAY = 86_400
_SHORTEST_SPAN = 600


@dataclass(frozen=True)
class Traffic:
    users: dict[str, int]
    shares: dict[str, float]
    p: float
    p_sequential: float
    mixed: int
    unexposed: int
    users_per_day: float | None

    @classmethod
    def of(cls, experiment: Experiment, users: Users, until: float | None) -> Self:
        shares = {cell.name: cell.share for cell in experiment.cells}
        split = users.counts.astype(float), np.array(list(shares.values()))
        return cls(
            dict(zip(shares, users.counts.tolist(), strict=True)),
            shares,
            split_p(*split),
            sequential_split_p(*split),
            users.mixed,
            users.unexposed,
            _pace(users, until),
        )

    @property
    def total(self) -> int:
        return sum(self.users.values())

    def faults(self) -> list[str]:
        faults = []
        if self.p < BROKEN_P:
            name = max(self.users, key=self._surprise)
            chance = "Chance does not explain that"
            if self.p_sequential >= BROKEN_P:
                chance = "Over many looks chance can do that, and then it clears. If not"
            faults.append(
                f"{name} has {self.users[name]:,} of {self.total:,} users, where its weight gives "
                f"about {self.shares[name] * self.total:,.0f}. {chance}: look for lost "
                "exposures, a filter on the data, or weights that differ from the file's."
            )
        if self.mixed > MOST_MIXED * (self.total + self.mixed):
            faults.append(
                f"{self.mixed:,} of {self.total + self.mixed:,} users saw several variants. "
                "Assign by a stable user id, and analyse by the same id."
            )
        return faults

    def notes(self) -> list[str]:
        left_out = {
            "saw several variants": self.mixed,
            "have values but saw no variant": self.unexposed,
        }
        return [f"Users left out because they {why}: {n:,}." for why, n in left_out.items() if n]

    def summary(self) -> dict[str, Any]:
        return {
            "p": self.p,
            "p_sequential": self.p_sequential,
            "ok": not self.faults(),
            "users": self.total,
            "mixed": self.mixed,
            "unexposed": self.unexposed,
            "users_per_day": self.users_per_day,
        }

    def _surprise(self, name: str) -> float:
        expected = self.shares[name] * self.total
        return (self.users[name] - expected) ** 2 / max(expected, 1e-9)


def _pace(users: Users, until: float | None) -> float | None:
    """New users thin out as the regulars have all come, so only the later half counts."""
    if users.exposed is None or np.isnan(users.exposed).all():
        return None
    first, last = np.nanmin(users.exposed), until or np.nanmax(users.exposed)
    recent = np.count_nonzero(users.exposed > (first + last) / 2)
    if last - first < _SHORTEST_SPAN or not recent:
        return None
    return float(recent * 2 * _DAY / (last - first))
