"""Options that take a duration, such as 7d, or a time."""

from contextlib import suppress
from datetime import datetime, timedelta, tzinfo

import click

_LONGEST = timedelta(days=36_500)
_YEARS = range(1973, 9000)


def duration(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> timedelta | None:
    if text is None:
        return None
    from pydantic import TypeAdapter

    from evalcore.settings.base import Duration

    try:
        length: timedelta = TypeAdapter(Duration).validate_python(text)
    except (ValueError, OverflowError):
        length = timedelta()
    if not timedelta() < length <= _LONGEST:
        raise click.BadParameter("write a duration such as 6h, 7d or 4w.")
    return length


def moment(_context: click.Context, _option: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    with suppress(ValueError):
        if (time := datetime.fromisoformat(text)).year in _YEARS:
            return time
    raise click.BadParameter("write a time such as 2026-03-01 or 2026-03-01T14:00.")


def in_zone(time: datetime | None, zone: tzinfo) -> datetime | None:
    """A time without an offset is one in the project's zone."""
    return time.replace(tzinfo=zone) if time and time.tzinfo is None else time
