"""The options that the feedback commands share."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from evalcore.feedback.records import Filter
    from evalcore.settings.project import Project

Command = Callable[..., None]
_TYPES = ("positive", "negative", "neutral", "correction", "suggestion", "unhappy")


def _as_day(_ctx: click.Context, _option: click.Parameter, given: datetime | None) -> date | None:
    return given and given.date()


def day_option(name: str, help: str) -> Callable[[Command], Command]:
    spellings = click.DateTime(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d"])
    return click.option(name, type=spellings, metavar="DAY", callback=_as_day, help=help)


def filter_options(command: Command) -> Command:
    for option in (
        day_option("--until", "The last day, such as 2026-01-31."),
        day_option("--since", "The first day, in the project's time zone."),
        click.option("--tag", "tags", multiple=True),
        click.option("--user", "users", multiple=True),
        click.option(
            "--type", "types", multiple=True, type=click.Choice(_TYPES, case_sensitive=False)
        ),
    ):
        command = option(command)
    return command


def filter_of(
    project: "Project", since: date | None, until: date | None, **values: Sequence[Any]
) -> "Filter":
    from evalcore.feedback.periods import days_filter

    return days_filter(since, until, project.zone, **values)
