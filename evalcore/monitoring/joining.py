"""One fault is one incident, even if it shows both in a metric's whole and in its slices."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from evalcore.monitoring.episodes import Episode

_TOGETHER = 3
"""Episodes that open within so many windows of each other are taken to have one cause."""


class Part(NamedTuple):
    slice: str
    episode: Episode


@dataclass(frozen=True)
class Fault:
    opened: int
    first_slice: str
    parts: list[Part]

    @property
    def gravest(self) -> Part:
        """The part that first reached the highest level, and the whole rather than a slice."""
        in_order = sorted(self.parts, key=lambda part: (part.episode.alarmed, part.slice))
        return max(in_order, key=lambda part: part.episode.alarm.gravity)

    @property
    def last_to_resolve(self) -> Episode | None:
        """None while a part is open."""
        episodes = [part.episode for part in self.parts]
        if any(episode.resolved is None for episode in episodes):
            return None
        return max(episodes, key=lambda episode: episode.resolved or 0)


def join(parts: list[Part], blamed_slice: Callable[[Part], str | None]) -> list[Fault]:
    """Give each new episode of a metric its incident, and return the parts of every incident.

    A slice's episode joins one of the whole that is open. The whole's joins a slice's that has
    just opened, that it was joined to before, or in which it is concentrated. A slice that is
    always slow thus hides nothing.
    """
    found: defaultdict[tuple[int, str], list[Part]] = defaultdict(list)
    ongoing: list[Part] = []
    latest: dict[str, tuple[int, str]] = {}
    for part in sorted(parts, key=lambda part: (part.episode.opened, part.slice)):
        episode = part.episode
        ongoing = [p for p in ongoing if (p.episode.closed or episode.opened + 1) > episode.opened]
        if episode.incident is None:
            episode.last_incident = latest.get(part.slice, episode.last_incident)
            hosts = (p.episode.incident for p in ongoing if _belongs_to(part, p, blamed_slice))
            episode.incident = next(hosts, None) or (episode.opened, part.slice)
        found[episode.incident].append(part)
        latest[part.slice] = episode.incident
        ongoing.append(part)
    return [Fault(*incident, own) for incident, own in found.items()]


def _belongs_to(new: Part, old: Part, blamed_slice: Callable[[Part], str | None]) -> bool:
    if new.episode.alarm.side != old.episode.alarm.side or bool(new.slice) == bool(old.slice):
        return False
    is_close = new.episode.opened - old.episode.opened <= _TOGETHER
    is_relapse = new.episode.last_incident == old.episode.incident
    return bool(new.slice) or is_close or is_relapse or blamed_slice(new) == old.slice
