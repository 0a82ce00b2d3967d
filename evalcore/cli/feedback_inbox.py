"""evalcore feedback: the inbox of corrections."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalcore.cli.feedback_options import filter_of, filter_options
from evalcore.cli.output import json_option, note, open_project, print_json
from evalcore.errors import InputError

if TYPE_CHECKING:
    from evalcore.feedback.inbox import Decided
    from evalcore.feedback.records import Feedback
    from evalcore.settings.project import Project
    from evalcore.store.store import Store

_ids = click.argument("ids", nargs=-1, metavar="[ID]...")
_all = click.option("--all", "everything", is_flag=True, help="All that wait, or those filtered.")
_reviewer = click.option("--reviewer", help="Who decided.")
_dataset = click.option(
    "--dataset",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The golden dataset, if the project has several.",
)
_KEYS = "[a]pprove for training, approve as [g]olden, [e]dit, [r]eject, [s]kip or [q]uit"


@click.command()
@click.argument("feedback_id", metavar="ID")
@json_option
def show(feedback_id: str, as_json: bool) -> None:
    """Show one piece of feedback, with its correction as a diff."""
    from evalcore.feedback.linking import linked_feedback
    from evalcore.reports.feedback_terminal import print_feedback

    with open_project() as (project, store):
        item = linked_feedback(store, feedback_id)
    if as_json:
        print_json(asdict(item))
    else:
        print_feedback(item, project.zone)


@click.command()
@_ids
@_all
@filter_options
@click.option("--to", type=click.Choice(["training", "golden"]), help="Default: training.")
@_dataset
@click.option("--answer", help="Your own wording, in place of the user's.")
@click.option("--keyword", "keywords", multiple=True, help="A phrase the golden answer must have.")
@_reviewer
@json_option
def approve(
    ids: Sequence[str],
    everything: bool,
    to: str | None,
    dataset: Path | None,
    answer: str | None,
    keywords: Sequence[str],
    reviewer: str | None,
    as_json: bool,
    **conditions: Any,
) -> None:
    """Approve corrections for training, or as critical samples of the golden dataset."""
    from evalcore.feedback import inbox

    _check_choice(ids, everything, conditions)
    golden = to == "golden" or (to is None and dataset is not None)
    if not golden and (dataset or keywords):
        raise InputError("--dataset and --keyword go with --to golden.")
    if everything and (answer is not None or keywords):
        raise InputError("--answer and --keyword are for one correction, not for --all.")
    how = inbox.Approval(golden, dataset, keywords, answer, reviewer)
    with open_project() as (project, store):
        if everything:
            decided = inbox.approve_all(store, project, filter_of(project, **conditions), how)
        else:
            decided = inbox.approve(store, project, ids, how)
    _tell(decided, as_json)


@click.command()
@_ids
@_all
@filter_options
@click.option("--reason")
@_reviewer
@json_option
def reject(
    ids: Sequence[str],
    everything: bool,
    reason: str | None,
    reviewer: str | None,
    as_json: bool,
    **conditions: Any,
) -> None:
    """Reject corrections, or keep any other feedback out of the training data."""
    from evalcore.feedback import inbox

    _check_choice(ids, everything, conditions)
    with open_project() as (project, store):
        if everything:
            where = filter_of(project, **conditions)
            decided = inbox.reject_all(store, where, reviewer=reviewer, reason=reason)
        else:
            decided = inbox.reject(store, project, ids, reviewer=reviewer, reason=reason)
    _tell(decided, as_json)


@click.command("inbox")
@filter_options
@_dataset
@_reviewer
def go_through_inbox(dataset: Path | None, reviewer: str | None, **conditions: Any) -> None:
    """Go through the waiting corrections one by one, oldest first."""
    from evalcore.feedback.linking import linked_feedback
    from evalcore.feedback.records import list_feedback

    with open_project() as (project, store):
        where = filter_of(project, states=["pending"], **conditions)
        skipped = 0
        while waiting := list(
            list_feedback(store, where, limit=1, offset=skipped, oldest_first=True)
        ):
            key = _review(store, project, linked_feedback(store, waiting[0].id), dataset, reviewer)
            if key == "q":
                return
            skipped += key == "s"
    click.echo(f"Skipped: {skipped:,}." if skipped else "The inbox is empty.")


def _review(
    store: "Store", project: "Project", item: "Feedback", dataset: Path | None, reviewer: str | None
) -> str:
    """Ask until the correction is decided or left, and return the last key."""
    from dataclasses import replace

    from evalcore.feedback import inbox
    from evalcore.reports.feedback_terminal import print_feedback

    edited = None
    while True:
        click.echo()
        print_feedback(replace(item, approved_answer=edited), project.zone)
        key: str = click.prompt(f"\n{_KEYS}", type=click.Choice("agersq"), show_choices=False)
        try:
            if key == "e":
                edited = click.edit(edited or item.best_answer or item.answer or "") or edited
                continue
            if key == "r":
                _tell(inbox.reject(store, project, [item.id], reviewer=reviewer, seen="pending"))
            elif key in "ag":
                how = inbox.Approval(key == "g", dataset, answer=edited, reviewer=reviewer)
                _tell(inbox.approve(store, project, [item.id], how, seen="pending"))
        except InputError as error:
            note(f"Error: {error}")
        else:
            return key


def _check_choice(ids: Sequence[str], everything: bool, conditions: dict[str, Any]) -> None:
    if bool(ids) == everything:
        raise InputError("Give either the ids, or --all. `feedback list --state pending` has them.")
    if ids and any(conditions.values()):
        raise InputError("Filters go with --all.")


def _tell(decided: "Decided", as_json: bool = False) -> None:
    for warning in decided.warnings:
        note(f"Warning: {warning}")
    if as_json:
        print_json(asdict(decided))
    else:
        click.echo(decided)


COMMANDS = [show, go_through_inbox, approve, reject]
