"""The arguments and options that the dataset commands share."""

from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from evalcore.api.datasets import Dataset

Command = Callable[..., None]
_SETTINGS = ("columns", "sheet", "encoding", "name")
_CONDITIONS = ("category", "difficulty", "language", "tags", "min_quality")


def _all_of(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def pairs(_ctx: click.Context, _option: click.Parameter, given: Iterable[str]) -> dict[str, str]:
    if any("=" not in pair for pair in given):
        raise click.BadParameter("write it as NAME=VALUE.")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in given)}


reading_options = _all_of(
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="FIELD=COLUMN",
        callback=pairs,
        help="Take a field from a column of another name.",
    ),
    click.option("--sheet", help="The sheet of a workbook."),
    click.option("--encoding", help="The encoding of a text file, such as gbk."),
)
name_option = click.option("--name", help="The dataset's `name:`, if its suite gives one.")
_filter_options = _all_of(
    click.option("--category", multiple=True, help="Only this category. Repeat for several."),
    click.option("--difficulty", multiple=True, help="Only this difficulty."),
    click.option("--language", multiple=True, help="Only this language."),
    click.option("--tag", "tags", multiple=True, help="Only samples with any of these tags."),
    click.option("--min-quality", type=click.FloatRange(0, 1), help="Only this quality or more."),
)
field_options = _all_of(
    click.option("--input", help="The question."),
    click.option("--reference", multiple=True, help="An acceptable answer. Repeat for several."),
    click.option("--context", multiple=True, help="A passage. Repeat for several."),
    click.option("--keyword", "keywords", multiple=True, help="A phrase that must occur."),
    click.option("--key-point", "key_points", multiple=True, help="A fact to be covered."),
    click.option("--tag", "tags", multiple=True),
    *(click.option(f"--{name}") for name in ("category", "difficulty", "annotator", "notes")),
    click.option("--quality", type=click.FloatRange(0, 1)),
    click.option("--critical/--no-critical", default=None),
    click.option("--answerable/--no-answerable", default=None),
    click.option(
        "--set",
        "others",
        multiple=True,
        metavar="NAME=VALUE",
        callback=pairs,
        help="Any other field or column. No value empties it.",
    ),
)


def field_values(others: dict[str, str], **fields: Any) -> dict[str, Any]:
    given = {name: value for name, value in fields.items() if value not in (None, ())}
    listed = {name: list(value) for name, value in given.items() if isinstance(value, tuple)}
    return given | listed | {name: value or None for name, value in others.items()}


def named_dataset(name: str, /, **settings: Any) -> "Dataset":
    """Return the dataset FILE, or its stored version FILE@VERSION."""
    from evalcore.api.datasets import Dataset

    path, _, version = name.rpartition("@")
    if Path(path).suffix and not Path(name).exists() and "/" not in version:
        return Dataset(path, version=version, **settings)
    return Dataset(name, **settings)


def dataset_argument(*, filters: bool) -> Callable[[Command], Command]:
    """Give a command its `dataset`, made from FILE and the options on how to read it."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_dataset(file: str, **options: Any) -> None:
            settings = {name: options.pop(name) for name in _SETTINGS}
            given = {name: options.pop(name) for name in _CONDITIONS} if filters else {}
            where = {name: value for name, value in given.items() if value not in (None, ())}
            command(named_dataset(file, where=where or None, **settings), **options)

        shared = [reading_options, name_option, *([_filter_options] if filters else [])]
        return _all_of(click.argument("file"), *shared)(with_dataset)

    return decorate
