"""evalcore feedback: taking it in, finding it and erasing it."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from evalcore.cli import feedback_inbox, feedback_reports
from evalcore.cli.dataset_options import reading_options
from evalcore.cli.feedback_options import filter_of, filter_options
from evalcore.cli.output import json_option, note, open_project, print_json
from evalcore.errors import InputError

STATES = ("pending", "approved", "rejected", "received", "queued")
_LISTED, _REFUSALS_SHOWN = 50, 10


@click.group("feedback", commands=[*feedback_inbox.COMMANDS, *feedback_reports.COMMANDS])
def command() -> None:
    """Turn users' feedback into fixes, golden samples and training data."""


@command.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@reading_options
@click.option("--skip-invalid", is_flag=True, help="Import the valid rows, and list the others.")
@json_option
def import_feedback(file: Path, as_json: bool, **options: Any) -> None:
    """Add the feedback in a file. Importing it again adds nothing."""
    from evalcore.feedback.acting import act
    from evalcore.feedback.intake import import_file

    with open_project() as (project, store):
        outcome = import_file(store, project, file, **options)
        with redirect_stdout(sys.stderr):  # A handler may print.
            act(store, project)
    stored, refusals = outcome.stored, outcome.refusals()
    counts = {name: value for name, value in asdict(stored).items() if name != "reused_ids"}
    remarks = {
        "corrections": "In the inbox",
        "duplicates": "Already there",
        "erased": "Left out, as their user was erased",
        "unlinked": "Naming an event that has not arrived",
    }
    parts = [f"{label}: {counts[name]:,}." for name, label in remarks.items() if counts[name]]
    sentence = " ".join([f"Added: {stored.added:,}.", *parts])
    for refusal in refusals[:_REFUSALS_SHOWN]:
        note(f"Refused: {refusal}")
    if refusals and not options["skip_invalid"]:
        raise InputError(f"Not imported: {len(refusals):,}. Give them ids of their own. {sentence}")
    if as_json:
        print_json(counts | {"refused": refusals})
    else:
        click.echo(sentence + (f" Refused: {len(refusals):,}." if refusals else ""))


@command.command("list")
@filter_options
@click.option("--state", "states", multiple=True, type=click.Choice(STATES, case_sensitive=False))
@click.option(
    "--limit", type=click.IntRange(1, 10**12), help=f"Default: {_LISTED}; all with --json."
)
@json_option
def list_feedback(limit: int | None, as_json: bool, **conditions: Any) -> None:
    """List feedback, newest first. Repeat an option for several values."""
    from pydantic_core import to_json

    from evalcore.feedback import records

    with open_project() as (project, store):
        where = filter_of(project, **conditions)
        if as_json:  # Item by item, since there may be millions.
            opening = b"[\n"
            for item in records.list_feedback(store, where, limit=limit):
                sys.stdout.buffer.write(opening + to_json(item))
                opening = b",\n"
            sys.stdout.buffer.write(b"\n]\n" if opening == b",\n" else b"[]\n")
            return
        from evalcore.reports.feedback_terminal import print_list

        items = list(records.list_feedback(store, where, limit=limit or _LISTED))
        print_list(items, records.count_where(store, where.condition()), project.zone)


@command.command()
@click.argument("user")
@click.confirmation_option(prompt="Erase this user's feedback and events for good?")
@json_option
def erase(user: str, as_json: bool) -> None:
    """Remove one user's feedback and events, from reviews, caches and golden datasets too."""
    from evalcore.feedback.erasure import erase_user

    with open_project() as (project, store):
        counts = asdict(erase_user(store, project, user.strip()))
    if as_json:
        print_json(counts)
    elif counts["feedback"] or counts["events"] or counts["review_items"]:
        erased = (f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items())
        click.echo(f"Erased: {', '.join(erased)}.")
    else:
        click.echo("The store holds nothing of this user.")
    if counts["feedback"]:
        note("Export again over any training files outside the store, and renew your backups.")
    if counts["golden_samples"]:
        note("The golden samples remain, masked, in earlier runs and stored dataset versions.")
