"""evalcore baseline"""

from dataclasses import asdict
from pathlib import Path

import click

from evalcore.cli.output import OUTPUT_FILE, json_option, open_project, print_json
from evalcore.errors import InputError, suggest


@click.group("baseline")
def command() -> None:
    """Pin, show or export the runs that a suite is compared with."""


@command.command("set")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@json_option
def set_command(runs: tuple[str, ...], as_json: bool) -> None:
    """Make RUN its suite's baseline. Several runs are pooled, which evens out a lucky night."""
    from evalcore.runs.baselines import list_pins, set_baseline
    from evalcore.runs.records import find_run

    with open_project() as (_, store):
        previous = list_pins(store)
        pin = set_baseline(store, [find_run(store, run) for run in runs])
    before = previous[pin.suite].runs if pin.suite in previous else []
    if as_json:
        print_json(asdict(pin) | {"previous": before})
    else:
        was = f" It was {', '.join(before)}." if before else ""
        click.echo(f"The baseline of {pin.suite} is now {', '.join(pin.runs)}.{was}")


@command.command("show")
@click.argument("suite", required=False)
@json_option
def show_command(suite: str | None, as_json: bool) -> None:
    """List the baseline of every suite, or of SUITE."""
    from evalcore.reports import numbers, terminal
    from evalcore.runs.baselines import list_pins

    with open_project() as (project, store):
        pinned = list_pins(store)
    pins = [pinned[_pinned_name(suite, list(pinned))]] if suite else list(pinned.values())
    if as_json:
        print_json([asdict(pin) for pin in pins])
    elif not pins:
        click.echo("No suite has a baseline yet. Its first run that passes becomes one.")
    else:
        rows = [
            [p.suite, ", ".join(p.runs), numbers.moment(p.since, project.zone), len(p.adopted_from)]
            for p in pins
        ]
        headers = ["Suite", "Pinned runs", "Since", "Runs that added samples"]
        terminal.console().print(terminal.table(headers, rows, numeric=[3]))


@command.command("export")
@click.argument("suite")
@click.argument("file", type=OUTPUT_FILE)
@json_option
def export_command(suite: str, file: Path, as_json: bool) -> None:
    """Write SUITE's baseline, with its samples and answers, to FILE for `run --baseline FILE`."""
    from evalcore.runs.baseline_files import export_baseline
    from evalcore.runs.baselines import list_pins

    with open_project() as (_, store):
        name = _pinned_name(suite, list(list_pins(store)))
        answers = export_baseline(store, name, file)
    if as_json:
        print_json({"suite": name, "file": str(file), "answers": answers})
    else:
        click.echo(f"Wrote the baseline of {name} to {file}: {answers:,} answers.")


def _pinned_name(suite: str, pinned: list[str]) -> str:
    """Take a suite's name, or its file."""
    if suite not in pinned and Path(suite).is_file():
        from evalcore.settings.suite import load_suite

        suite = load_suite(suite).name
    if suite not in pinned:
        hint = suggest(suite, pinned) if pinned else "Run it, or use `evalcore baseline set RUN`."
        raise InputError(f"The suite '{suite}' has no baseline. {hint}")
    return suite
