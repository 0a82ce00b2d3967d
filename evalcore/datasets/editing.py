"""Adding, changing and removing samples in the user's own file."""

import shutil
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import pyarrow as pa

from evalcore.datasets.chats import with_question
from evalcore.datasets.columns import field_named
from evalcore.datasets.labels import LABELS
from evalcore.datasets.reading import open_dataset
from evalcore.datasets.schema import SCHEMA, sample_dicts
from evalcore.datasets.spelling import spell
from evalcore.errors import InputError, suggest
from evalcore.settings.dataset import DatasetSource
from evalcore.store import files
from evalcore.store.locks import file_lock
from evalcore.tables.reader import matching
from evalcore.tables.rewriting import Cells, Changes, LossyRewriteError, rewrite

Sample = Mapping[str, Any]
"""Values by field, or by the name of another column. None empties a field."""


@contextmanager
def editing(source: DatasetSource, *, create: bool = False) -> Iterator["Draft"]:
    """Yield the file for changing. Other writers wait, whichever project or store they use."""
    if source.version:
        raise InputError(f"Version '{source.version}' cannot change. Name the file without it.")
    # Not beside the file, where a lock file would end up in git.
    lock = file_lock(Path(gettempdir()), f"{Path.home()} {source.path}", wait=True)
    with lock, TemporaryDirectory() as folder:
        yield Draft(source, Path(folder), create=create)


class Draft:
    """Changes to a file. Nothing is written until a changed copy has been read back as intended."""

    def __init__(self, source: DatasetSource, scratch: Path, *, create: bool) -> None:
        self._source = source
        self._trial = source.model_copy(update={"path": scratch / source.path.name})
        self._stamp = _stamp(source.path)
        self._read = source
        if create and self._stamp is None:
            self._read = source.model_copy(update={"path": scratch / "new" / source.path.name})
            self._read.path.parent.mkdir()
            self._read.path.touch()
        with open_dataset(self._read, may_be_empty=True) as file:
            self._file, self.samples = file, file.table(complete=False)
            self._lines = [line for batch in file.cells() for line in batch.lines.tolist()]
        self.rows = {name: row for row, name in enumerate(self.samples["id"].to_pylist())}
        self._changes = Changes()
        self.on_save: Callable[[pa.Table], object] | None = None
        """Is given the samples before the change and after it, unless there are none."""

    def add(self, sample: Sample) -> None:
        values = self._by_field(sample)
        if not any(str(values.get(field) or "").strip() for field in ("input", "output")):
            raise InputError("A sample needs an input.")
        self._check_free(values.get("id"))
        self._changes.added.append(self._cells(values, {}))

    def edit(self, sample_id: str, values: Sample) -> None:
        row, values = self._row(sample_id), self._by_field(values)
        if "input" in values and not str(values["input"] or "").strip():
            raise InputError("A sample needs an input.")
        if values.get("id", sample_id) != sample_id:
            raise InputError("An id cannot change: runs and baselines are matched by it.")
        [before] = sample_dicts(self.samples.slice(row, 1))
        if isinstance(before["input"], list) and isinstance(values.get("input"), str):
            values["input"] = with_question(before["input"], values["input"])
        self._changes.edited.setdefault(row, {}).update(self._cells(values, before))

    def remove(self, sample_id: str) -> None:
        self._changes.removed.add(self._row(sample_id))

    def save(self, to: Path | None = None) -> list[str]:
        """Write the file, or a copy `to` another path. Return the ids of the added samples."""
        if self._changes == Changes() and to is None:
            return []
        kept = [row for row in self.rows.values() if row not in self._changes.removed]
        data, after = self._try()
        ids = after["id"].to_pylist()
        if self._pin_ids(kept, ids):
            data, after = self._try()
        self._verify(kept, after)
        path = to or self._source.path
        _check_writable(path)
        if to is None and _stamp(path) != self._stamp:
            raise InputError(f"{path} was changed by another program meanwhile. Try again.")
        if self.on_save:
            for version in filter(len, (self.samples, after)):
                self.on_save(version)
        with files.publish(str(path)) as file:
            if path.exists():
                shutil.copymode(path, str(file.name))
            file.write(data)
        return list(after["id"].to_pylist()[len(kept) :])

    def rehearse(self) -> None:
        """Raise now if the file cannot be rewritten."""
        _check_writable(self._source.path)
        self._verify(list(self.rows.values()), self._try()[1])

    def _row(self, sample_id: str) -> int:
        if sample_id not in self.rows:
            hint = suggest(sample_id, self.rows) if len(self.rows) < 20 else ""
            raise InputError(f"{self._source.path} has no sample '{sample_id}'. {hint}".strip())
        return self.rows[sample_id]

    def _check_free(self, sample_id: Any) -> None:
        if sample_id is not None and str(sample_id).strip() in self.rows:
            raise InputError(f"{self._source.path} already has a sample '{sample_id}'.")

    def _by_field(self, sample: Sample) -> dict[str, Any]:
        return {
            name if name in self._file.others else field_named(name, self._file.columns): value
            for name, value in sample.items()
        }

    def _cells(self, values: dict[str, Any], before: Sample) -> Cells:
        """Return values under the file's own column names."""
        columns = self._file.columns
        if "messages" in columns and "input" not in columns:
            values = _as_conversation(values, before, with_reference="reference" not in columns)
        holds_lists = self._file.origin.holds_lists or self._file.origin.format == "parquet"
        renamed = {new: name for name, new in self._file.others.items()}
        cells: Cells = {}
        for field, value in values.items():
            other = renamed.get(field) or next(iter(matching(self._file.others, [field])), field)
            first, *rest = columns.get(field) or self._source.columns.get(field) or [other]
            if first in self._file.nested:
                raise LossyRewriteError(self._file.origin, f"'{first}' lies within another value")
            cells |= dict.fromkeys(rest) | {first: spell(field, value, holds_lists=holds_lists)}
        return cells

    def _try(self) -> tuple[bytes, pa.Table]:
        origin = self._file.origin
        data = rewrite(self._read.path, origin, self._lines, self._changes)
        self._trial.path.write_bytes(data)
        trial = self._trial.model_copy(update={"sheet": origin.sheet, "encoding": origin.encoding})
        try:
            with open_dataset(trial, may_be_empty=True) as file:
                return data, file.table(complete=False)
        except InputError as error:
            cause = str(error).replace(str(trial.path), self._source.path.name)
            raise InputError(f"Nothing was changed, since this would follow: {cause}") from None

    def _pin_ids(self, kept: list[int], ids: list[str]) -> bool:
        """Write down the derived ids that the changes would move. Return whether there were any."""
        column = self._file.columns.get("id", ["id"])[0]
        before = list(self.rows)
        moved = [row for row, name in zip(kept, ids, strict=False) if before[row] != name]
        for row in moved:
            self._changes.edited.setdefault(row, {})[column] = before[row]
        unnamed = [
            (cells, name)
            for cells, name in zip(self._changes.added, ids[len(kept) :], strict=False)
            if "id" in self._file.columns and cells.get(column) is None and not moved
        ]
        for cells, name in unnamed:
            cells[column] = name
        return bool(moved or unnamed)

    def _verify(self, kept: list[int], after: pa.Table) -> None:
        places = [place for place, row in enumerate(kept) if row not in self._changes.edited]
        rows = [kept[place] for place in places]
        if (
            len(after) != len(kept) + len(self._changes.added)
            or after["id"][: len(kept)] != _standard(self.samples, kept)["id"]
            or _standard(after, places) != _standard(self.samples, rows)
        ):
            raise LossyRewriteError(self._file.origin, "other samples would read differently")


def _standard(samples: pa.Table, rows: list[int]) -> pa.Table:
    # Which spelling of a label is the commonest may rightly change with any row.
    return samples.select(SCHEMA.names).drop_columns(list(LABELS)).take(pa.array(rows, pa.int64()))


def _check_writable(path: Path) -> None:
    """Replacing a file needs no right to write to it, so the system would not object."""
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
        raise InputError(f"{path} is read-only.")


def _stamp(path: Path) -> tuple[int, int, int] | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


def _as_conversation(values: Sample, before: Sample, *, with_reference: bool) -> dict[str, Any]:
    """Fold the input and the reference into `messages`, for a file in chat format."""
    folded = ("input", "reference") if with_reference else ("input",)
    rest = {field: value for field, value in values.items() if field not in folded}
    if len(rest) == len(values):
        return rest
    chat = values.get("input", before.get("input"))
    if not isinstance(chat, list):
        chat = with_question(None, chat)
    answer = values.get("reference", before.get("reference")) if with_reference else None
    answers = answer if isinstance(answer, list) else [answer or before.get("output")]
    if len(answers) > 1:
        raise InputError("A file in chat format holds one reference for each sample.")
    return rest | {"messages": chat + [{"role": "assistant", "content": a} for a in answers if a]}
