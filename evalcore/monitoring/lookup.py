"""Finding the request that an incident gives as an example."""

from typing import Any
from zoneinfo import ZoneInfo

from evalcore.events.columns import records_of
from evalcore.events.reading import find_events
from evalcore.monitoring.streams import open_streams
from evalcore.settings.monitor import Monitor
from evalcore.store.store import Store

MOST_EVENTS = 5


def find_example(
    store: Store, monitor: Monitor, zone: ZoneInfo, name: str | None, time: int | None
) -> list[dict[str, Any]]:
    """Return the event, unless it was erased or has expired. Without an id, all of that instant."""
    if time is None:
        return list(find_events(store, [name]).values()) if name else []
    found: list[dict[str, Any]] = []
    for events in open_streams(store, monitor, zone).requests.scan(None, time, time + 1):
        found += [each for each in records_of(events) if name is None or each.get("id") == name]
        if len(found) >= MOST_EVENTS:
            break
    return found[: MOST_EVENTS if name is None else 1]
