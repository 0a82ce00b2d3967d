"""evalcore experiment"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalcore.cli.engine import choose_engine, engine_option
from evalcore.cli.output import OUTPUT_FILE, json_option, note, open_project, print_json
from evalcore.errors import InputError

if TYPE_CHECKING:
    from evalcore.experiments.states import Record
    from evalcore.settings.project import Project
    from evalcore.store.store import Store

_A_B_TEST = {"variants": ["control", "variant"], "metrics": {"the metric": {"better": "higher"}}}


class _Number(click.ParamType[float]):
    """A number within bounds, written as 0.8 or 80%."""

    name = "number"

    def __init__(self, least: float, most: float) -> None:
        self._least, self._most = least, most

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        from evalcore.settings.experiment import parse_share

        with suppress(ValueError):
            if self._least <= (number := float(parse_share(value))) <= self._most:
                return number
        raise click.BadParameter(f"give a number from {self._least:g} to {self._most:g}.")


_POSITIVE = _Number(1e-100, 1e100)


@click.group("experiment")
def command() -> None:
    """Plan, run and analyse A/B tests. EXPERIMENT is a file, or the name of one in experiments/."""


@command.command("list")
@json_option
def list_experiments(as_json: bool) -> None:
    """List the project's experiments, each with its state and latest decision."""
    from evalcore.experiments.catalog import read_catalog
    from evalcore.reports.experiment_terminal import print_experiments

    with open_project() as (project, store):
        catalog = read_catalog(store, project)
    for problem in catalog.problems:
        note(f"Warning: {problem}")
    if as_json:
        print_json([record.overview() for record in catalog.records.values()])
    else:
        print_experiments(list(catalog.records.values()), project.zone)


@command.command()
@click.argument("experiment", required=False)
@click.option("--effect", help="The difference to find: 0.02, or 5% of the baseline.")
@click.option("--baseline", type=_Number(-1e100, 1e100), help="The control's mean or rate.")
@click.option("--sd", type=_POSITIVE, help="The standard deviation between users. Not for rates.")
@click.option(
    "--data", metavar="TABLE", help="Earlier results, to take the figures not given from."
)
@click.option("--metric", help="Default: the primary one.")
@click.option(
    "--power", type=_Number(0.5, 0.999), default=0.8, help="The chance to find it. Default: 80%."
)
@click.option("--response-rate", type=_Number(1e-6, 1), help="The share of users who give it.")
@click.option("--users-per-day", type=_POSITIVE, help="New users, in all variants together.")
@json_option
def plan(experiment: str | None, data: str | None, as_json: bool, **figures: Any) -> None:
    """Give the users and the time needed to find an effect. Without EXPERIMENT, for an A/B test."""
    from evalcore.experiments import planning
    from evalcore.reports.experiment_terminal import print_plan
    from evalcore.settings.experiment import load_experiment
    from evalcore.settings.project import find_project

    source = find_project().find_file("experiments", experiment) if experiment else _A_B_TEST
    if data:
        from evalcore.api import experiments

        if not experiment:
            raise InputError("--data needs EXPERIMENT, which names the variants and metrics.")
        figures["past"] = experiments.analyze(source, data).summary
    (print_json if as_json else print_plan)(planning.plan(load_experiment(source), **figures))


@command.command()
@click.argument("experiment")
@json_option
def start(experiment: str, as_json: bool) -> None:
    """Freeze the design and start assigning users, or resume after a pause."""
    from evalcore.experiments import states
    from evalcore.experiments.catalog import find_design

    with open_project() as (project, store):
        _show_state(states.start(store, find_design(store, project, experiment)), as_json)


@command.command()
@click.argument("experiment")
@json_option
def pause(experiment: str, as_json: bool) -> None:
    """Give everyone the control until the next start."""
    from evalcore.experiments import states
    from evalcore.experiments.catalog import find_name

    with open_project() as (project, store):
        _show_state(states.pause(store, find_name(store, project, experiment)), as_json)


@command.command()
@click.argument("experiment")
@json_option
def stop(experiment: str, as_json: bool) -> None:
    """Complete the experiment for good, and keep its last analysis."""
    from evalcore.experiments import states
    from evalcore.experiments.catalog import find_name
    from evalcore.experiments.live import analyze_stored

    with open_project() as (project, store):
        record = states.stop(store, find_name(store, project, experiment))
        summary = analyze_stored(store, record)
        _show_state(states.record_of(store, record.design), as_json)
    if not as_json:
        click.echo(summary["conclusion"])


@command.command()
@click.argument("experiment")
@click.option("--data", metavar="TABLE", help="An exported table, in place of the stored events.")
@click.option("--sheet", help="The sheet of a workbook.")
@click.option("--encoding", help="The table's encoding, if it cannot be told.")
@click.option("--html", type=OUTPUT_FILE, help="Write the HTML report here.")
@json_option
def analyze(
    experiment: str, data: str | None, html: Path | None, as_json: bool, **reading: Any
) -> None:
    """Compare the variants, and say what to do. It is safe to look at any time."""
    from evalcore.settings.project import find_project

    if html and html.suffix.lower() not in (".html", ".htm"):
        raise InputError("--html needs a name that ends in .html, so that it overwrites no data.")
    project = find_project()
    location = str(html.resolve()) if html else None
    if data is None:
        if any(reading.values()):
            raise InputError("--sheet and --encoding go with --data.")
        with open_project() as (_, store):
            summary = _analyze_stored(store, project, experiment)
            location = location or store.location("experiments", f"{summary['experiment']}.html")
    else:
        from evalcore.api import experiments

        file = project.find_file("experiments", experiment)
        summary = experiments.analyze(file, data, **reading).summary
    if location:
        from evalcore.reports.experiment_files import write_experiment_report

        write_experiment_report(summary, project.zone, location)
    summary["report"] = location
    if as_json:
        print_json(summary)
    else:
        from evalcore.reports.experiment_terminal import print_experiment

        print_experiment(summary, project.zone)


@command.command()
@engine_option
@json_option
def check(engine: bool | None, as_json: bool) -> None:
    """Do what the hourly flow does: analyse the running experiments, notify, and pause on harm."""
    from evalcore.experiments import live
    from evalcore.notify.outbox import deliver

    with open_project() as (project, store), choose_engine(project, engine) as as_flow:
        if as_flow:
            from evalcore.flows.base import run_flow
            from evalcore.flows.experiments import experiments_flow

            summaries = run_flow(experiments_flow, str(project.folder))
        else:
            summaries = [live.check(store, project, name) for name in live.running_names(store)]
            deliver(store, project)
    if as_json:
        print_json(summaries)
    else:
        lines = [
            f"{each['experiment']} ({each['state']}): {each['conclusion']}" for each in summaries
        ]
        click.echo("\n".join(lines) or "No experiment is running.")


def _analyze_stored(store: "Store", project: "Project", experiment: str) -> dict[str, Any]:
    from evalcore.experiments.catalog import find_design
    from evalcore.experiments.live import analyze_stored
    from evalcore.experiments.states import record_of

    return analyze_stored(store, record_of(store, find_design(store, project, experiment)))


def _show_state(record: "Record", as_json: bool) -> None:
    if as_json:
        print_json(record.overview())
    else:
        click.echo(f"{record.name} is {record.state}.")
