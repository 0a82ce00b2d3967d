"""When unattended work runs: a cron expression, read in the project's time zone."""

from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator

_WORDS = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "nightly": "0 2 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
}
_ADVICE = f'write five cron fields such as "0 2 * * *", or one of {", ".join(_WORDS)}'


def next_firing(cron: str, zone: ZoneInfo, after: datetime) -> datetime:
    from cronsim import CronSim

    return next(CronSim(cron, after.astimezone(zone)))


def _check(text: str) -> str:
    from cronsim import CronSimError

    fields = _WORDS.get(text.strip().lower().removeprefix("@"), text).split()
    # Cron libraries disagree on whether a sixth field comes first or last.
    if len(fields) != 5:
        raise ValueError(_ADVICE)
    cron, zone = " ".join(fields), ZoneInfo("UTC")
    try:
        next_firing(cron, zone, datetime.now(zone))
    except CronSimError as error:
        raise ValueError(f"{str(error).lower()}: {_ADVICE}") from None
    except StopIteration:
        raise ValueError("this schedule never fires") from None
    return cron


Schedule = Annotated[str, AfterValidator(_check)]
