"""evalcore dataset: inspect and curate golden datasets."""

import sys
from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalcore.cli.dataset_options import (
    dataset_argument,
    field_options,
    field_values,
    name_option,
    named_dataset,
    reading_options,
)
from evalcore.cli.output import json_option, note, open_project, print_json
from evalcore.errors import IncompleteError, InputError

if TYPE_CHECKING:
    from evalcore.api.datasets import Dataset

_FILE = click.Path(dir_okay=False, path_type=Path)
_SHOWN = 50


@click.group("dataset")
def command() -> None:
    """Inspect and curate golden datasets. FILE@VERSION names a stored version."""


def _say(as_json: bool, document: Any, sentence: str) -> None:
    if as_json:
        print_json(document)
    else:
        click.echo(sentence)


def _print_array(parts: Iterable[list[Any]]) -> None:
    """Print one JSON array from its parts, so that a huge one is never in memory whole."""
    from pydantic_core import to_json

    for number, part in enumerate(filter(None, parts)):
        items = to_json(part, indent=2, inf_nan_mode="null")[1:-2]
        click.echo((b"," if number else b"[") + items, nl=False)
    click.echo("\n]")


def _samples(count: int) -> str:
    return f"{count:,} sample{'s' * (count != 1)}"


@command.command()
@dataset_argument(filters=True)
@click.option("--limit", type=click.IntRange(1), help=f"[default: {_SHOWN}, or all with --json]")
@json_option
def show(dataset: "Dataset", limit: int | None, as_json: bool) -> None:
    """List the samples as they are read."""
    import pyarrow as pa

    from evalcore.datasets.schema import sample_dicts
    from evalcore.reports.dataset_terminal import print_samples

    table = dataset.table()
    if as_json:
        _print_array(sample_dicts(pa.table(part)) for part in table[:limit].to_batches(5_000))
    else:
        print_samples(sample_dicts(table[: limit or _SHOWN]), len(table))


@command.command()
@dataset_argument(filters=True)
@json_option
def stats(dataset: "Dataset", as_json: bool) -> None:
    """Count samples by slice, and show quality and field coverage."""
    from evalcore.reports.dataset_terminal import print_stats

    (print_json if as_json else print_stats)(dataset.stats())


@command.command()
@dataset_argument(filters=False)
@click.option("--id", help="[default: derived from the input and the context]")
@field_options
@json_option
def add(dataset: "Dataset", as_json: bool, **fields: Any) -> None:
    """Append a sample, creating the file if need be."""
    [name] = dataset.add(field_values(**fields))
    _say(as_json, {"id": name}, f"Added {name}.")


@command.command()
@dataset_argument(filters=False)
@click.argument("sample_id", metavar="ID")
@field_options
@json_option
def edit(dataset: "Dataset", sample_id: str, as_json: bool, **fields: Any) -> None:
    """Change fields of one sample."""
    if not (values := field_values(**fields)):
        raise InputError("Name something to change, such as --reference TEXT.")
    dataset.edit(sample_id, **values)
    _say(as_json, {"id": sample_id}, f"Changed {', '.join(values)} of {sample_id}.")


@command.command()
@dataset_argument(filters=False)
@click.argument("ids", nargs=-1, required=True)
@json_option
def remove(dataset: "Dataset", ids: tuple[str, ...], as_json: bool) -> None:
    """Remove samples. The version before is kept in the store."""
    dataset.remove(*ids)
    _say(as_json, {"removed": ids}, f"Removed {_samples(len(set(ids)))}.")


@command.command()
@dataset_argument(filters=False)
@click.option("--label", help="A name to pin this version by, such as v1.")
@json_option
def save(dataset: "Dataset", label: str | None, as_json: bool) -> None:
    """Store the file's present content as a version."""
    version = dataset.save(label)
    sentence = f"Stored version {version}" + (f" as {label}." if label else ".")
    _say(as_json, {"version": version, "label": label}, sentence)


@command.command()
@click.argument("file", required=False)
@json_option
def history(file: str | None, as_json: bool) -> None:
    """List the stored versions of a dataset, or of all."""
    from evalcore.datasets import versions
    from evalcore.reports.dataset_terminal import print_history

    name = versions.name_of(named_dataset(file).source) if file and Path(file).suffix else file
    with open_project() as (project, store):
        found = versions.history(store, name)
    if as_json:
        print_json([asdict(version) for version in found])
    else:
        print_history(found, project.zone)


@command.command()
@click.argument("old")
@click.argument("new", required=False)
@reading_options
@name_option
@json_option
def diff(old: str, new: str | None, as_json: bool, **reading: Any) -> None:
    """Show added, removed and changed samples.

    With one FILE@VERSION, compare that version with the file. With one FILE, show its last change.
    """
    from evalcore.reports.dataset_terminal import print_diff

    changes = named_dataset(old, **reading).diff(named_dataset(new, **reading) if new else None)
    if as_json:
        print_json(changes)
    else:
        print_diff(changes, _SHOWN)


@command.command()
@dataset_argument(filters=False)
@click.option("--fix", is_flag=True, help="Write a cleaned copy.")
@click.option("--out", type=_FILE, help="The cleaned copy.  [default: NAME.clean.EXTENSION]")
@click.option("--models/--no-models", default=None, help="Judge references with the local models.")
@click.option("--min-quality", type=click.FloatRange(0, 1), help="[default: 0.7]")
@click.option("--min-cosine", type=click.FloatRange(-1, 1), help="[default: 0.5]")
@json_option
def check(dataset: "Dataset", fix: bool, out: Path | None, as_json: bool, **options: Any) -> None:
    """Look for empty, weak, duplicated and conflicting samples.

    Exits with 1 if there are errors and no cleaned copy was asked for.
    """
    from evalcore.reports.dataset_terminal import print_check
    from evalcore.tables.writer import SUFFIXES

    path = dataset.source.path
    copy = path.with_suffix(
        ".clean" + (path.suffix if path.suffix.lower() in SUFFIXES else ".xlsx")
    )
    given = {name: value for name, value in options.items() if value is not None}
    report = dataset.check(fix=out or (copy if fix else None), **given)
    (print_json if as_json else print_check)(report)
    sys.exit(1 if report["errors"] and not report["fixed"] else 0)


@command.command()
@dataset_argument(filters=True)
@click.option("-n", "--count", default=3, type=click.IntRange(1, 20), show_default=True)
@click.option("--model", help="The model that rewords.  [default: the project's judge]")
@click.option("--base-url", help="Its OpenAI-compatible endpoint.")
@click.option("--api-key-env", help="The environment variable that holds its key.")
@click.option("--out", type=_FILE, help="Write a copy with the rewordings, and leave FILE alone.")
@click.option("--models/--no-models", default=None, help="Check meaning with the local models.")
@json_option
def vary(dataset: "Dataset", as_json: bool, **options: Any) -> None:
    """Add model-written rewordings of each question."""
    endpoint = {name: options.pop(name) for name in ("model", "base_url", "api_key_env")}
    result = dataset.vary({name: value for name, value in endpoint.items() if value}, **options)
    sentences = [f"Added {_samples(len(result['added']))}."]
    if rejected := [f"{fault} ({count})" for fault, count in result["rejected"].items()]:
        sentences.append(f"Rejected: {', '.join(rejected)}.")
    if short := result["short"]:
        sentences.append(f"Too few good rewordings for {_samples(len(short))}, such as {short[0]}.")
    sentences += [f"Meaning was not checked. {why}" for why in result["skipped"].values()]
    _say(as_json, result, "\n".join(sentences))
    if errors := result["errors"]:
        note(f"No reply for {_samples(len(errors))}, such as {errors[0]}. Run this again for them.")
        sys.exit(IncompleteError.exit_status)


@command.command()
@click.argument("logs", nargs=-1, type=_FILE)
@click.option("--out", required=True, help="The dataset to add to. It is created if need be.")
@click.option("--exclude", multiple=True, type=_FILE, help="Skip this dataset's questions too.")
@click.option("-n", "--count", default=100, type=click.IntRange(1), show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--by", default="category", show_default=True, help="The column to stratify by.")
@click.option("--since", type=click.DateTime(), help="Only stored events from this time on.")
@reading_options
@json_option
def sample(
    logs: tuple[Path, ...], out: str, since: datetime | None, as_json: bool, **options: Any
) -> None:
    """Draw masked samples from production LOGS, or from the stored events."""
    from evalcore.datasets.sampling import NEEDS_REFERENCE
    from evalcore.settings.project import find_project
    from evalcore.tables.batch import ReadOptions

    reading = ReadOptions(options.pop("sheet"), options.pop("encoding"))
    start = since and since.replace(tzinfo=find_project().zone)
    drawn = named_dataset(out).sample(*logs, since=start, reading=reading, **options)
    sentence = f"Added {_samples(len(drawn))} to {out}."
    if len(drawn) < options["count"]:
        sentence += " No other question was new."
    if open_ones := sum(row["reference"] is None for row in drawn):
        sentence += f" For an expert to answer: {open_ones:,}, tagged {NEEDS_REFERENCE}."
    _say(as_json, drawn, sentence)


@command.command()
@dataset_argument(filters=True)
@click.argument("out", type=_FILE)
@click.option("--format", "layout", type=click.Choice(["samples", "chat"]), default="samples")
@click.option("--system", help="A system prompt for each line of chat format.")
@click.option("--allow-evaluated", is_flag=True, help="Train even on what a suite evaluates on.")
@json_option
def export(dataset: "Dataset", out: Path, layout: str, as_json: bool, **training: Any) -> None:
    """Write samples in the format of OUT's extension, or as chat-format fine-tuning data.

    Chat format takes samples of quality 0.8 or more, unless --min-quality says otherwise.
    """
    if layout != "chat" and any(training.values()):
        raise InputError("--system and --allow-evaluated are for --format chat.")
    count = dataset.export_training(out, **training) if layout == "chat" else dataset.export(out)
    _say(as_json, {"path": str(out), "samples": count}, f"Wrote {_samples(count)} to {out}.")
