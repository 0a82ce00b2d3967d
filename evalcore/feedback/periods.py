"""The whole days, in the project's time zone, that a report covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement

from evalcore.errors import InputError
from evalcore.feedback.records import FIRST_DAY, LAST_DAY, Filter

DAY, WEEK = timedelta(days=1), timedelta(days=7)


def midnight(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), zone)


def _checked(day: date) -> date:
    if not FIRST_DAY <= day <= LAST_DAY:
        raise InputError(f"{day} is not between {FIRST_DAY} and {LAST_DAY}.")
    return day


def days_filter(
    first: date | None, last: date | None, zone: ZoneInfo, **values: Sequence[str]
) -> Filter:
    """Return a filter whose days, where they are given, both count."""
    start = midnight(_checked(first), zone) if first else None
    end = midnight(_checked(last) + DAY, zone) if last else None
    return Filter(**values, start=start, end=end)


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    zone: ZoneInfo

    @classmethod
    def between(cls, first: date | None, last: date | None, zone: ZoneInfo) -> "Period":
        """By default it ends today, and is seven days long."""
        last = _checked(last or datetime.now(zone).date())
        first = _checked(first or last - WEEK + DAY)
        if first > last:
            raise InputError(f"The period would begin on {first}, after its end on {last}.")
        return cls(first, last, zone)

    @classmethod
    def week_of(cls, day: date | None, zone: ZoneInfo) -> "Period":
        """Return the day's week, from Monday to Sunday. By default, the last that is over."""
        day = _checked(day or datetime.now(zone).date() - WEEK)
        monday = day - day.weekday() * DAY
        return cls(monday, monday + WEEK - DAY, zone)

    @property
    def name(self) -> str:
        return f"{self.first}_{self.last}"

    @property
    def days(self) -> list[date]:
        return [self.first + count * DAY for count in range((self.last - self.first).days + 1)]

    def before(self) -> "Period":
        return Period(self.first - len(self.days) * DAY, self.first - DAY, self.zone)

    def condition(self) -> ColumnElement[bool]:
        start, end = (midnight(day, self.zone) for day in (self.first, self.last + DAY))
        return Filter(start=start, end=end).condition()
