"""evalcore review"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from evalcore.cli.output import json_option, note, open_project, print_json
from evalcore.cli.review_setup import (
    FILE,
    LANGUAGE,
    create,
    criteria_option,
    delete,
    list_command,
    rater,
    raters_needed_option,
    read_criteria,
)


@click.group("review", commands=[create, rater, list_command, delete])
def command() -> None:
    """Collect people's ratings and calibrate the scorers."""


@command.command("import")
@click.argument("file", type=FILE)
@click.option("--name", required=True, help="The review, which is created if it is new.")
@click.option("--rater", "who", help="Who gave the ratings that name no rater.")
@criteria_option
@raters_needed_option
@click.option("--sheet", help="The sheet of a workbook that has several.")
@click.option("--encoding", help="The encoding of a text file, where it cannot be told.")
@json_option
def import_command(
    file: Path,
    name: str,
    who: str | None,
    criteria: Path | None,
    raters_needed: int,
    sheet: str | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Read ratings from FILE, which has the columns item, rater, criterion and score."""
    from evalcore.reports.numbers import counted
    from evalcore.review.importing import import_ratings
    from evalcore.tables.batch import ReadOptions

    with open_project() as (_, store):
        done = import_ratings(
            store,
            file,
            name,
            rater=who,
            criteria=read_criteria(criteria),
            raters_needed=raters_needed,
            options=ReadOptions(sheet, encoding),
        )
    if as_json:
        print_json(asdict(done))
        return
    click.echo(
        f"Imported {counted(done.ratings, 'rating')} of {counted(done.items, 'item')} by "
        f"{counted(done.raters, 'rater')} into {'the new ' if done.created else ''}review '{name}'."
    )
    if done.replaced:
        click.echo(f"{done.replaced:,} of them replaced an earlier rating by the same rater.")
    if done.new_criteria:
        click.echo(f"New criteria: {', '.join(done.new_criteria)}.")


@command.command("export")
@click.argument("name")
@click.argument("file", type=FILE)
@click.option("--rater", "who", help="Only this rater's rows, with their name filled in.")
@click.option("--ratings", is_flag=True, help="Write the ratings given, not a sheet to fill in.")
@click.option("--language", type=LANGUAGE, help="Of the guidelines; by default the rater's.")
@click.option("--force", is_flag=True, help="Overwrite FILE.")
def export(
    name: str, file: Path, who: str | None, ratings: bool, language: Any, force: bool
) -> None:
    """Write a spreadsheet to fill in and import again. FILE ends in .xlsx, .csv or the like."""
    from evalcore.errors import InputError
    from evalcore.review.exporting import blank_sheet, ratings_sheet
    from evalcore.review.raters import find_rater
    from evalcore.review.reviews import find_review
    from evalcore.store import files
    from evalcore.tables.writer import writable_suffix, write_table

    suffix = writable_suffix(file)
    if file.exists() and not force:
        raise InputError(f"{file} exists, and may hold ratings. --force overwrites it.")
    with open_project() as (_, store):
        review, chosen = find_review(store, name), find_rater(store, who) if who else None
        if ratings:
            table = ratings_sheet(store, review, chosen)
        else:
            table = blank_sheet(store, review, chosen, language)
    with files.publish(str(file)) as out:
        write_table(out, suffix, table, nulls=True)
    note(f"Wrote {table.num_rows:,} rows to {file}.")


@command.command("report")
@click.argument("name")
@click.option("--items", is_flag=True, help="Also list each item's figures. --json always does.")
@json_option
def report(name: str, items: bool, as_json: bool) -> None:
    """Show scores, progress, agreement, each rater's bias and the most disputed items."""
    from evalcore.review.reviews import find_review
    from evalcore.review.summary import review_report

    with open_project() as (_, store):
        document = review_report(store, find_review(store, name), with_items=items or as_json)
    if as_json:
        print_json(document)
        return
    from evalcore.reports.review_text import print_review

    print_review(document, items=items)


@command.command("calibrate")
@click.argument("name")
@click.option("--run", help="Another run with the same answers, such as a rescore.")
@click.option("--criterion", help="Hold every scorer against this criterion, or `overall`.")
@click.option(
    "--people-pass",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.6,
    show_default=True,
    help="How far up the scale a rating must be to pass an answer.",
)
@json_option
def calibrate_command(
    name: str, run: str | None, criterion: str | None, people_pass: float, as_json: bool
) -> None:
    """Show how well each scorer agrees with people, and what they would score the whole run."""
    from evalcore.reports.review_text import print_calibration
    from evalcore.review.calibration import calibrate
    from evalcore.review.reviews import find_review
    from evalcore.runs.records import find_run

    with open_project() as (_, store):
        review, scored = find_review(store, name), find_run(store, run) if run else None
        document = calibrate(store, review, scored, criterion=criterion, people_pass=people_pass)
    (print_json if as_json else print_calibration)(document)


@command.command("promote")
@click.argument("name")
@click.argument("items", nargs=-1)
@click.option("--to", type=FILE, help="The golden dataset; by default that of the reviewed run.")
@click.option(
    "--min-quality",
    type=click.FloatRange(0, 1),
    default=0.8,
    show_default=True,
    help="The overall rating that an answer needs. Named ITEMS need at most 0.6.",
)
@json_option
def promote_command(
    name: str, items: tuple[str, ...], to: Path | None, min_quality: float, as_json: bool
) -> None:
    """Make reviewed answers references in the golden dataset: ITEMS, or every good one."""
    from evalcore.review.promotion import promote
    from evalcore.review.reviews import find_review
    from evalcore.settings.dataset import DatasetSource

    with open_project() as (_, store):
        dataset = DatasetSource(path=to) if to else None
        done = promote(store, find_review(store, name), items, to=dataset, min_quality=min_quality)
    if as_json:
        print_json(asdict(done))
    else:
        click.echo(done)
