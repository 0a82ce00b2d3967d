"""evalcore runs"""

from typing import TYPE_CHECKING, Any

import click

from evalcore.cli.output import json_option, note, open_project, print_json
from evalcore.cli.prune import command as prune

if TYPE_CHECKING:
    from evalcore.runs.records import Run
    from evalcore.store.store import Store


@click.group("runs", invoke_without_command=True)
@click.option("--suite", metavar="NAME", help="List only this suite's runs.")
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, metavar="N")
@json_option
@click.pass_context
def command(context: click.Context, suite: str | None, limit: int, as_json: bool) -> None:
    """List runs, newest first."""
    if context.invoked_subcommand:
        return
    from evalcore.reports import numbers, terminal
    from evalcore.runs.baselines import needed_runs
    from evalcore.runs.records import list_runs
    from evalcore.runs.schedules import overdue_suites

    with open_project() as (project, store):
        pinned = needed_runs(store)
        entries = [_entry(store, run, pinned) for run in list_runs(store, suite=suite, limit=limit)]
        for overdue in overdue_suites(store):
            note(f"Warning: {overdue}")
    if as_json:
        print_json(entries)
        return
    if not entries:
        click.echo(f"There are no runs{f' of {suite}' if suite else ''} yet.")
        return
    rows = [
        [
            entry["run"],
            entry["suite"],
            terminal.verdict(entry["state"]),
            numbers.count(entry.get("samples")),
            numbers.score(entry.get("scores", {}).get("overall", {}).get("mean")),
            numbers.moment(entry["started"], project.zone),
            _remarks(entry),
        ]
        for entry in entries
    ]
    out = terminal.console()
    headers = ["Run", "Suite", "Verdict", "Samples", "Overall", "Started", ""]
    # A run's id begins with the time that it started.
    table = terminal.fitted_table(out, headers, rows, numeric=(3, 4), optional=["Started"])
    table.columns[0].no_wrap = True
    out.print(table)


command.add_command(prune)


def _entry(store: "Store", run: "Run", pinned: set[str]) -> dict[str, Any]:
    from evalcore.runs.records import state_of

    return {
        "run": run.id,
        "suite": run.suite,
        "verdict": run.verdict,
        "state": state_of(store, run),
        "trigger": run.trigger,
        "started": run.started,
        "finished": run.finished,
        "is_baseline": run.id in pinned,
        **(run.headline or {}),
    }


def _remarks(entry: dict[str, Any]) -> str:
    remarks = [
        "baseline" if entry["is_baseline"] else None,
        None if entry["trigger"] == "manual" else entry["trigger"],
        entry.get("limit") and f"limit {entry['limit']:,}",
        entry.get("stopped") and "stopped early",
        entry.get("label"),
    ]
    return ", ".join(filter(None, remarks))
