"""The subcommands of `evalcore review` that set up reviews and raters."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalcore.cli.output import json_option, note, open_project, print_json

if TYPE_CHECKING:
    from evalcore.settings.criteria import Criterion

FILE = click.Path(dir_okay=False, path_type=Path)
LANGUAGE = click.Choice(["en", "zh"])
criteria_option = click.option(
    "--criteria", type=FILE, help="A YAML file of criteria, in place of the four defaults."
)
raters_needed_option = click.option(
    "--raters-per-item", "raters_needed", type=click.IntRange(1, 100), default=3, show_default=True
)


def read_criteria(path: Path | None) -> list["Criterion"]:
    from evalcore.settings.criteria import Criteria
    from evalcore.settings.loading import load_settings

    return load_settings(Criteria, path or {}).criteria


def _show_links(links: dict[str, str | None]) -> None:
    for name, link in links.items():
        click.echo(f"{name}: {link or 'keeps the link they have'}")
    if any(links.values()):
        note("Each link is shown only now. It works while `evalcore up` or `evalcore serve` runs.")


@click.command("create")
@click.argument("name")
@click.option("--run", help="Draw from this run: an id, or a suite's name.  [default: latest]")
@click.option("--failures", is_flag=True, help="Draw only among the run's failed answers.")
@click.option("--file", type=FILE, help="Take the questions and answers of this file instead.")
@click.option(
    "--size", type=click.IntRange(1), help="How many items.  [default: 100; a whole file]"
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--rater", "raters", multiple=True, help="Repeat for each. By default, any rater.")
@raters_needed_option
@criteria_option
@click.option("--practice", type=FILE, help="A file of practice items with their right ratings.")
@click.option("--no-mask", is_flag=True, help="Show raters phone numbers and the like as they are.")
@json_option
def create(
    name: str,
    run: str | None,
    failures: bool,
    file: Path | None,
    size: int | None,
    seed: int,
    raters: tuple[str, ...],
    raters_needed: int,
    criteria: Path | None,
    practice: Path | None,
    no_mask: bool,
    as_json: bool,
) -> None:
    """Make a review of a run's answers or of a file, and print the raters' links."""
    from evalcore.reports.numbers import counted
    from evalcore.review import creating
    from evalcore.runs.records import find_run
    from evalcore.web.links import invite_links

    if file and (run or failures):
        raise click.UsageError("--file cannot go with --run or --failures.")
    asked, masked = read_criteria(criteria), not no_mask
    exercises = creating.read_practice(practice, asked, masked=masked) if practice else []
    with open_project() as (project, store):
        if file:
            draw = creating.draw_from_file(file, size=size, seed=seed, masked=masked)
        else:
            source = find_run(store, run or "latest")
            draw = creating.draw_from_run(
                source,
                size=size or creating.DEFAULT_SIZE,
                seed=seed,
                failures=failures,
                masked=masked,
            )
        review = creating.create_review(
            store,
            name,
            draw,
            criteria=asked,
            raters=raters,
            raters_needed=raters_needed,
            practice=exercises,
        )
        links = invite_links(project, store, review.invited)
    if as_json:
        keys = [item.key for item in draw.items]
        print_json({"review": name, "source": asdict(draw.source), "items": keys, "links": links})
        return
    click.echo(f"Created review '{name}' with {counted(len(draw.items), 'item')}: {draw.source}.")
    _show_links(links)
    if not raters:
        note("It is open to every rater. `evalcore review rater NAME` adds one and prints a link.")


@click.command("rater")
@click.argument("name")
@click.option("--expertise", multiple=True, help="A category or tag whose items they get first.")
@click.option("--language", type=LANGUAGE, help="Of their pages. By default their browser's.")
@click.option("--review", "reviews", multiple=True, help="Add them to a review that names raters.")
@click.option("--new-link", is_flag=True, help="End the link they have, and print another.")
@json_option
def rater(
    name: str,
    expertise: tuple[str, ...],
    language: Any,
    reviews: tuple[str, ...],
    new_link: bool,
    as_json: bool,
) -> None:
    """Add or change a rater, and print their link if they have none."""
    from evalcore.review.raters import save_rater, split_names
    from evalcore.review.reviews import admit, find_review
    from evalcore.web.links import invite_links

    with open_project() as (project, store):
        joined = [find_review(store, each) for each in reviews]
        areas = split_names(",".join(expertise)) if expertise else None
        saved = save_rater(store, name, expertise=areas, language=language)
        for review in joined:
            admit(store, review, saved.name)
        links = invite_links(project, store, [saved.id], renew=new_link)
    if as_json:
        print_json(asdict(saved) | {"link": links[saved.name]})
    else:
        _show_links(links)


@click.command("list")
@json_option
def list_command(as_json: bool) -> None:
    """List the reviews and how far they are."""
    from evalcore.reports import terminal
    from evalcore.review.reviews import list_reviews, progress_of

    with open_project() as (_, store):
        found = [(review, progress_of(store, review)) for review in list_reviews(store)]
    if as_json:
        print_json([{"review": r.name, "source": asdict(r.source)} | asdict(p) for r, p in found])
    elif found:
        rows = [(r.name, f"{p.complete:,} of {p.items:,}", r.source) for r, p in found]
        terminal.console().print(terminal.table(["Review", "Complete", "Items"], rows, numeric=[1]))
    else:
        note("There are no reviews. `evalcore review create NAME` draws one from the latest run.")


@click.command("delete")
@click.argument("name")
@click.confirmation_option(prompt="Delete the review with all its ratings?")
def delete(name: str) -> None:
    """Delete a review with its ratings. Its run can then be pruned."""
    from evalcore.review.reviews import delete_review, find_review

    with open_project() as (_, store):
        delete_review(store, find_review(store, name))
    note(f"Deleted review '{name}'.")
