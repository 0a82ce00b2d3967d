"""evalcore feedback: reports and training data."""

from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalcore.cli.engine import choose_engine, engine_option
from evalcore.cli.feedback_options import day_option
from evalcore.cli.output import OUTPUT_FILE, json_option, note, open_project, print_json
from evalcore.errors import InputError

if TYPE_CHECKING:
    from evalcore.feedback.training.job import Format, Layout


@click.command()
@day_option("--since", "The first day. Default: a week before the end.")
@day_option("--until", "The last day. Default: today.")
@day_option("--week", "Report this day's week, from Monday to Sunday.")
@click.option("--html", type=OUTPUT_FILE, help="Write the HTML report here too.")
@json_option
def report(
    since: date | None, until: date | None, week: date | None, html: Path | None, as_json: bool
) -> None:
    """Report satisfaction, complaints and suggestions, against the period before."""
    from evalcore.feedback.periods import Period
    from evalcore.reports.feedback_files import write_report
    from evalcore.reports.feedback_terminal import print_report
    from evalcore.settings.project import find_project
    from evalcore.store import files

    if week and (since or until):
        raise InputError("Give either --week, or --since and --until.")
    project = find_project()
    zone = project.zone
    period = Period.week_of(week, zone) if week else Period.between(since, until, zone)
    summary = write_report(project, period)
    if html:
        files.write_bytes(str(html.resolve()), files.read_bytes(summary["report"]))
        summary["report"] = str(html.resolve())
    (print_json if as_json else print_report)(summary)


@click.command()
@json_option
def analyze(as_json: bool) -> None:
    """Class the long comments that are queued. A report does so for those of its period."""
    from evalcore.feedback.analysis.analyst import open_analyst
    from evalcore.feedback.records import count_where, in_state
    from evalcore.reports.feedback_terminal import print_comments

    with open_project() as (project, store), open_analyst(store, project, strict=True) as analyst:
        done = [comment for comment in analyst.work_off_queue() if comment.classes is not None]
        left = count_where(store, in_state("queued"))
    if as_json:
        print_json({"analysed": list(map(asdict, done)), "queued": left})
    else:
        print_comments(done, left)


@click.command()
@click.option(
    "--format", "kind", type=click.Choice(["sft", "dpo"]), default="sft", show_default=True
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="The folder for train.jsonl, validation.jsonl and manifest.json. Default: in the store.",
)
@click.option(
    "--layout",
    type=click.Choice(["chat", "text", "openai"]),
    default="chat",
    help="For dpo: lists of messages (the default), plain text, or OpenAI's preference layout.",
)
@click.option("--validation-share", type=click.FloatRange(0, 0.5), help="Default: 0.1.")
@engine_option
@json_option
def export(
    kind: "Format",
    out: Path | None,
    layout: "Layout",
    validation_share: float | None,
    engine: bool | None,
    as_json: bool,
) -> None:
    """Write training files from approved corrections and praised answers."""
    from evalcore.feedback.training.pipeline import export_training_data
    from evalcore.reports.feedback_terminal import print_export
    from evalcore.settings.project import find_project

    project, folder = find_project(), str(out.resolve()) if out else None
    with choose_engine(project, engine) as as_flow:
        if as_flow:
            from evalcore.flows.base import run_flow
            from evalcore.flows.feedback import export_flow

            home = str(project.folder)
            written = run_flow(export_flow, home, kind, folder, layout, validation_share)
        else:
            written = export_training_data(project, kind, folder, layout, validation_share)
    (print_json if as_json else print_export)(written)
    if not written["train"]:
        note("Warning: There is nothing to train on yet, so both files are empty.")


@click.command()
@day_option("--week", "Any day of the week. Default: the last week that is over.")
@engine_option
@json_option
def weekly(week: date | None, engine: bool | None, as_json: bool) -> None:
    """Do what the weekly flow does: report, notify, and export both formats to the store."""
    from evalcore.feedback.periods import Period
    from evalcore.feedback.training.job import FORMATS
    from evalcore.feedback.training.pipeline import export_training_data
    from evalcore.notify.outbox import deliver, enqueue
    from evalcore.reports.feedback_files import weekly_message, write_report
    from evalcore.reports.feedback_terminal import print_export, print_report

    with open_project() as (project, store), choose_engine(project, engine) as as_flow:
        if as_flow:
            from evalcore.flows.base import run_flow
            from evalcore.flows.feedback import weekly_flow

            summary = run_flow(weekly_flow, str(project.folder), week)
        else:
            period = Period.week_of(week, project.zone)
            summary = write_report(project, period)
            enqueue(store, project, weekly_message(project, period, summary))
            deliver(store, project)
            summary["exports"] = [export_training_data(project, name) for name in FORMATS]
    if as_json:
        print_json(summary)
        return
    print_report(summary)
    for written in summary["exports"]:
        print_export(written)


COMMANDS = [report, analyze, export, weekly]
