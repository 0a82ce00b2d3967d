"""evalcore incidents"""

from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from evalcore.cli import time_options
from evalcore.cli.output import json_option, open_project, print_json

if TYPE_CHECKING:
    from evalcore.settings.monitor import Level


@click.command("incidents")
@click.argument("number", metavar="[ID]", type=int, required=False)
@click.option("--monitor", help="Only this monitor's.")
@click.option("--metric", help="Only this metric's.")
@click.option(
    "--level",
    type=click.Choice(["info", "warning", "error", "critical"]),
    help="Only those of this level or a graver one.",
)
@click.option("--open", "only_open", is_flag=True, help="Only those that are still open.")
@click.option(
    "--since",
    metavar="DURATION",
    callback=time_options.duration,
    help="Only those that were open within this time, such as 7d.",
)
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=50, show_default=True)
@json_option
def command(
    number: int | None,
    monitor: str | None,
    metric: str | None,
    level: "Level | None",
    only_open: bool,
    since: timedelta | None,
    limit: int,
    as_json: bool,
) -> None:
    """List incidents, the open ones first. With an ID, show that one and its example events."""
    from evalcore.monitoring.incidents import Selection, count_recent, list_incidents
    from evalcore.monitoring.state import read_state
    from evalcore.reports.incident_text import counts_sentence, incident_document

    if number is not None:
        _show(number, as_json)
        return
    now = datetime.now(UTC)
    with open_project() as (project, store):
        if monitor is not None:
            read_state(store, monitor)
        selection = Selection(monitor, metric, level, only_open, now - since if since else None)
        found, counts = (
            list_incidents(store, selection, limit + 1),
            count_recent(store, now, monitor),
        )
    if as_json:
        listed = [incident_document(incident, project) for incident in found[:limit]]
        print_json(
            {"incidents": listed, "more": len(found) > limit, "last_24_hours": asdict(counts)}
        )
        return
    from evalcore.reports.monitor_terminal import incident_table
    from evalcore.reports.terminal import console

    out = console()
    out.print(incident_table(found[:limit], project.zone) if found else "No incidents to list.")
    if len(found) > limit:
        out.print("There are more: raise --limit.", style="dim")
    out.print(f"\n{counts_sentence(counts)}")


def _show(number: int, as_json: bool) -> None:
    from evalcore.monitoring.incidents import find_incident
    from evalcore.monitoring.lookup import find_example
    from evalcore.monitoring.state import read_state
    from evalcore.reports.incident_text import incident_document
    from evalcore.reports.monitor_terminal import print_incident
    from evalcore.reports.terminal import console

    with open_project() as (project, store):
        incident = find_incident(store, number)
        if as_json:
            print_json(incident_document(incident, project))
            return
        monitor = read_state(store, incident.monitor).monitor
        found = [
            find_example(store, monitor, project.zone, example["id"], example["time"])
            for example in incident.examples
        ]
    print_incident(console(), incident, [next(iter(each), None) for each in found], project.zone)
