"""A baseline as one Parquet file, for a machine that has no store, and finding a run's baseline."""

import re
from pathlib import Path

import pyarrow as pa
from pydantic import ValidationError

from evalcore.errors import InputError
from evalcore.runs.baselines import Baseline, baseline_lock, pinned_baseline
from evalcore.runs.manifest import Manifest, Record, RunOptions
from evalcore.runs.records import find_run
from evalcore.runs.sides import Origin, Side
from evalcore.store import files
from evalcore.store.store import Store

FORMAT = 1
_METADATA_KEY = b"evalcore.baseline"


class _Header(Record):
    format: int


class _Part(Record):
    origin: Origin
    row_groups: list[int]


class _Contents(_Header):
    manifest: Manifest
    parts: list[_Part]


def export_baseline(store: Store, suite: str, path: Path) -> int:
    """Write the suite's pinned baseline to a file, and return the number of answers in it."""
    if path.exists() and _metadata(path) is None:
        raise InputError(f"{path} exists and is not an exported baseline. Choose another name.")
    with baseline_lock(store, suite):
        if (baseline := pinned_baseline(store, suite)) is None:
            raise InputError(f"The suite '{suite}' has no baseline.")
        _write(baseline, path)
    return sum(part.answers for part in baseline.parts)


def _write(baseline: Baseline, path: Path) -> None:
    schema = _common_schema([part.schema for part in baseline.parts])
    parts, written = [], 0
    with files.parquet_writer(str(path), schema) as writer:
        for part in baseline.parts:
            first = written
            for batch in part.batches():
                writer.write_table(_conform(batch, schema), row_group_size=len(batch))
                written += 1
            parts.append(_Part(origin=part.origin, row_groups=list(range(first, written))))
        contents = _Contents(format=FORMAT, manifest=baseline.manifest, parts=parts)
        writer.add_key_value_metadata({_METADATA_KEY: contents.model_dump_json()})


def read_baseline(path: Path) -> Baseline:
    document = _metadata(path) or b""
    try:
        if _Header.model_validate_json(document).format > FORMAT:
            raise InputError(f"{path} was exported by a newer evalcore. Upgrade first.")
        contents = _Contents.model_validate_json(document)
    except ValidationError:
        raise InputError(
            f"{path} is not a baseline written by `evalcore baseline export`, or it is damaged."
        ) from None
    location = str(path.resolve())
    parts = [Side(part.origin, location, part.row_groups) for part in contents.parts]
    return Baseline(parts, contents.manifest)


def named_baseline(store: Store, reference: str) -> Baseline:
    """Return the baseline in a file, or else the run that `reference` names."""
    path = Path(reference).expanduser()
    if path.is_file():
        return read_baseline(path)
    if re.search(r"[/\\]|\.parquet$", reference):
        raise InputError(f"There is no baseline file {reference}.")
    return Baseline.of(find_run(store, reference))


def baseline_for(
    store: Store, suite: str, options: RunOptions, *, run_id: str | None = None
) -> Baseline | None:
    """Return what a run is compared with. A gate that is retried does not meet its own pin."""
    if options.no_baseline:
        return None
    if options.baseline:
        return named_baseline(store, options.baseline)
    return pinned_baseline(store, suite, without=run_id)


def _metadata(path: Path) -> bytes | None:
    try:
        with files.open_parquet(str(path)) as file:
            document: bytes | None = (file.metadata.metadata or {}).get(_METADATA_KEY)
    except (pa.ArrowInvalid, OSError):
        return None
    return document


def _common_schema(schemas: list[pa.Schema]) -> pa.Schema:
    """Parts differ in their scorers and in the dataset's own columns, even in a column's type."""
    fields: dict[str, pa.Field] = {}
    for field in (field for schema in schemas for field in schema):
        if fields.setdefault(field.name, field).type != field.type:
            fields[field.name] = field.with_type(pa.string())
    return pa.schema(fields.values())


def _conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    present = set(table.column_names)
    columns = [table[name] if name in present else pa.nulls(len(table)) for name in schema.names]
    return pa.table(columns, names=schema.names).cast(schema)
