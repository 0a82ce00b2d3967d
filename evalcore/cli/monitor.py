"""evalcore monitor"""

import sys
from contextlib import redirect_stdout
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalcore.cli import time_options
from evalcore.cli.engine import choose_engine, engine_option
from evalcore.cli.output import json_option, note, open_project, print_json

if TYPE_CHECKING:
    from evalcore.api.monitoring import MonitorOptions, MonitorResult
    from evalcore.settings.project import Project


@click.command("monitor")
@click.argument("file")
@click.option("--show", is_flag=True, help="Only show the dashboard, and handle no window.")
@click.option(
    "--range",
    "length",
    metavar="DURATION",
    callback=time_options.duration,
    help="How much the dashboard shows, such as 24h or 30d.",
)
@click.option("--slice", "only", default="", metavar="COLUMN=VALUE", help="Show this slice alone.")
@click.option(
    "--until",
    metavar="TIME",
    callback=time_options.moment,
    help="Stop here, and not at the present.",
)
@click.option(
    "--replay", is_flag=True, help="Drop the incidents, and judge all stored events anew."
)
@click.option(
    "--reset", is_flag=True, help="Also drop the copies of the log files, and read those anew."
)
@click.option("--score-old", is_flag=True, help="Score old windows too, even with a paid judge.")
@engine_option
@json_option
def command(
    file: str,
    show: bool,
    length: timedelta | None,
    only: str,
    until: datetime | None,
    replay: bool,
    reset: bool,
    score_old: bool,
    engine: bool | None,
    as_json: bool,
) -> None:
    """Handle every window of FILE's events that has closed since the last call.

    FILE is a monitor's file, or its name in monitors/. On old logs this is a backtest.
    """
    from evalcore.api.monitoring import MonitorOptions
    from evalcore.settings.project import find_project

    if show and (as_json or replay or reset or score_old):
        raise click.UsageError("--show only draws the dashboard. Leave out the other switches.")
    project = find_project()
    path, until = project.find_file("monitors", file), time_options.in_zone(until, project.zone)
    if show:
        _show(path, length, until, only)
        return
    result = _run(project, path, MonitorOptions(until, replay, reset, score_old), engine)
    if as_json:
        print_json(result.summary)
    else:
        if _show(path, length, until, only):
            click.echo(f"\n{result.sentence}")
    if result.stopped:
        note(f"Scoring stopped, and all else was done. {result.stopped}")
        sys.exit(result.stopped.exit_status)


def _run(
    project: "Project", path: Path, options: "MonitorOptions", engine: bool | None
) -> "MonitorResult":
    from evalcore.api.monitoring import Steps, run_monitor
    from evalcore.settings.monitor import load_monitor

    load_monitor(path)  # A slip in the file is told before any server is started.
    # Whatever the user's own scorers print must not end up in the JSON.
    with redirect_stdout(sys.stderr), choose_engine(project, engine) as as_flow:
        if not as_flow:
            return run_monitor(project, path, options, Steps())
        from evalcore.flows.base import run_flow
        from evalcore.flows.monitoring import monitor_flow

        return run_flow(monitor_flow, str(project.folder), str(path.resolve()), options)


def _show(path: Path, length: timedelta | None, until: datetime | None, only: str) -> bool:
    """Draw the dashboard and return True, or say why there is none."""
    from evalcore.monitoring.dashboard import load_dashboard
    from evalcore.monitoring.state import read_state
    from evalcore.reports.monitor_terminal import plot_width, print_dashboard
    from evalcore.reports.terminal import console
    from evalcore.settings.monitor import load_monitor

    out = console()
    with open_project() as (project, store):
        state = read_state(store, load_monitor(path).name)
        width = plot_width(out)
        board = load_dashboard(store, state, width=width, length=length, until=until, only=only)
    if board:
        print_dashboard(out, board, project.zone)
    elif state.monitor.source:
        out.print("The monitor's files hold no event of a window that has closed.")
    else:
        out.print(
            "There are no events of a window that has closed. Send some with "
            "`evalcore.Client.log`, or name log files in the monitor's `source:`."
        )
    return board is not None
