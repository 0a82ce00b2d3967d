"""Curating a golden dataset from Python."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.datasets import checking, exporting, sampling, snapshots, versions
from evalcore.datasets.diff import diff_samples
from evalcore.datasets.editing import Draft, Sample, editing
from evalcore.datasets.evaluated import evaluated_questions
from evalcore.datasets.fingerprint import version_of
from evalcore.datasets.loading import load_samples
from evalcore.datasets.schema import sample_dicts
from evalcore.datasets.summary import summarize_samples
from evalcore.datasets.varying import Reworder
from evalcore.errors import InputError
from evalcore.settings.dataset import DatasetSource
from evalcore.settings.endpoint import Endpoint
from evalcore.settings.loading import load_settings
from evalcore.settings.project import find_project
from evalcore.store.cache import Cache
from evalcore.store.store import Store
from evalcore.tables.batch import ReadOptions
from evalcore.tables.rewriting import LossyRewriteError
from evalcore.tables.writer import writable_suffix
from evalcore.text.duplicates import QuestionIndex

File = str | PathLike[str]
LEAST_COSINE = 0.5
MODELS_UP_TO = 1_000
"""The most samples that `check` puts through the local models unasked."""


class Dataset:
    """A dataset file. The keywords are those of a suite's `dataset:` block.

    Each method reads the file afresh. Changes store the versions before and after them.
    """

    def __init__(self, path: File, **settings: Any) -> None:
        self.source = load_settings(DatasetSource, {"path": Path(path), **settings})

    def table(self, *, complete: bool = True) -> pa.Table:
        if not self.source.version:
            return load_samples(self.source, complete=complete)
        with _store() as store:
            return load_samples(self.source, store)

    def samples(self) -> list[dict[str, Any]]:
        return sample_dicts(self.table())

    def stats(self) -> dict[str, Any]:
        return summarize_samples(self.table(complete=False))

    def add(self, *samples: Sample) -> list[str]:
        """Append samples, creating the file if need be. Return their ids."""
        with self._editing(create=True) as draft:
            for sample in samples:
                draft.add(sample)
            return draft.save()

    def edit(self, sample_id: str, /, **values: Any) -> None:
        """Set fields or other columns of one sample. None empties one."""
        with self._editing() as draft:
            draft.edit(sample_id, values)
            draft.save()

    def remove(self, *ids: str) -> None:
        with self._editing() as draft:
            for sample_id in ids:
                draft.remove(sample_id)
            draft.save()

    def save(self, label: str | None = None) -> str:
        """Store the file's present content, and return its version."""
        name = versions.name_of(self._with(label=label).source)
        with _store() as store:
            version = snapshots.snapshot(store, self._with(where=None, label=None).source).version
            if label and (owner := versions.attach_label(store, name, label, version)) != version:
                raise InputError(f"'{label}' already labels version {owner}. Choose a new label.")
            return version

    def history(self) -> list[versions.Version]:
        """Return the stored versions, newest first."""
        with _store() as store:
            return versions.history(store, versions.name_of(self.source))

    def diff(self, newer: "Dataset | None" = None) -> dict[str, Any]:
        """Return what changed from this to `newer`, by default the file as it is now.

        Where that is this dataset itself, return what changed since the version before.
        """
        after = (newer or self._with(version=None)).table(complete=False)
        before = self
        if newer is None and not self.source.version:
            stored = [v.version for v in self.history() if v.selection is None]
            if not stored:
                raise InputError(f"No version of {self.source.path} is stored. Name a second file.")
            present = version_of(after)
            earlier = [version for version in stored if version != present]
            before = self._with(version=(earlier or stored)[0])
        changes = diff_samples(before.table(complete=False), after)
        return {"since": before.source.version} | changes

    def check(
        self,
        *,
        fix: File | None = None,
        models: bool | None = None,
        min_quality: float = checking.LEAST_QUALITY,
        min_cosine: float = LEAST_COSINE,
    ) -> dict[str, Any]:
        """Return the problems found. `fix` names a cleaned copy to write.

        The checks that need the local models run if those are installed and the dataset is small,
        unless `models` says otherwise.
        """
        fixed = self._other_file(fix) if fix else None
        table = self.table(complete=False)
        problems = checking.find_problems(table, least_quality=min_quality)
        if not (skipped := _why_no_models(len(table), models)):
            from evalcore.api.dataset_meaning import problems_of_meaning

            with _store() as store:
                problems += problems_of_meaning(table, Cache(store), min_cosine)
        problems.sort(key=lambda problem: problem.level)
        dropped = list(dict.fromkeys(p.id for p in problems if p.drop and p.id is not None))
        if fixed:
            self._write_without(table, dropped, fixed)
        return {
            "samples": len(table),
            "errors": sum(problem.level == "error" for problem in problems),
            "warnings": sum(problem.level == "warning" for problem in problems),
            "problems": [vars(problem) for problem in problems],
            "skipped": dict.fromkeys(["unrelated_reference", "unsupported_reference"], skipped)
            if skipped
            else {},
            "fixed": fixed and {"path": str(fixed), "dropped": dropped},
        }

    def vary(
        self,
        model: Mapping[str, Any] | None = None,
        *,
        count: int = 3,
        out: File | None = None,
        models: bool | None = None,
    ) -> dict[str, Any]:
        """Add `count` rewordings of each selected question, to the file or to a copy at `out`.

        `model` is an endpoint as a suite writes one; by default the project's judge. The local
        embedding model checks their meaning on the same terms as in `check`.
        """
        from evalcore.api.dataset_meaning import cosines
        from evalcore.models.gateway import Gateway

        judge = load_settings(Endpoint, model) if model else find_project().settings.judge
        if not isinstance(judge, Endpoint):
            raise InputError(
                "Name the model that rewords with --model, or set the project's judge."
            )
        parents = self.table()
        whole = self._with(where=None).table() if self.source.where else parents
        written = Dataset(self._other_file(out)) if out else self
        skipped = _why_no_models(len(parents), models)
        # A file that cannot be written is refused before any paid call.
        if out:
            writable_suffix(written.source.path)
        else:
            with editing(self.source) as draft:
                draft.rehearse()
        with _store() as store, Gateway() as gateway:
            cache = Cache(store)
            compare = None if skipped else partial(cosines, cache=cache)
            found = Reworder(whole, gateway.client(judge), cache, compare).write(parents, count)
        if out:
            exporting.export_samples(whole, written.source.path)
        with written._editing() as draft:
            for parent, group in found.groups.items():
                draft.edit(parent, {"group": group})
            for sample in found.samples:
                draft.add(sample)
            added = draft.save()
        return {
            "added": added,
            "rejected": dict(found.rejected),
            "short": found.short,
            "errors": found.errors,
            "skipped": {"meaning": skipped} if skipped else {},
        }

    def sample(
        self,
        *logs: File,
        count: int = 100,
        seed: int = 0,
        by: str = "category",
        since: datetime | None = None,
        columns: Mapping[str, str] | None = None,
        exclude: Sequence[File] = (),
        reading: ReadOptions | None = None,
    ) -> list[dict[str, Any]]:
        """Add masked samples drawn from log files, or from the stored events if none is named."""
        if logs and since:
            raise InputError("--since chooses among stored events. Log files are read whole.")
        tables = [Dataset(path).table(complete=False) for path in exclude]
        options = replace(reading or ReadOptions(), lenient=True, finished=True)
        with _store() as store, self._editing(create=True) as draft:
            asked = (table["input"].drop_null().to_pylist() for table in [*tables, draft.samples])
            index = QuestionIndex([question for questions in asked for question in questions])
            traffic = (
                sampling.rows_of_logs(list(map(Path, logs)), columns or {}, by, options)
                if logs
                else sampling.rows_of_events(store, by, since)
            )
            drawn = sampling.draw(traffic, index, count=count, seed=seed, by=by)
            for sample in drawn:
                draft.add(sample)
            return [{"id": name} | row for name, row in zip(draft.save(), drawn, strict=True)]

    def export(self, out: File) -> int:
        """Write the selected samples in the format that the extension names. Return how many."""
        path, table = self._other_file(out), self.table()
        exporting.export_samples(table, path)
        return len(table)

    def export_training(
        self,
        out: File,
        *,
        min_quality: float | None = None,
        system: str | None = None,
        allow_evaluated: bool = False,
    ) -> int:
        """Write chat-format fine-tuning data. Return the number of lines.

        The least quality is 0.8 unless it is given here or in `where`. 0 also takes the unrated.
        """
        path, table, evaluated = self._other_file(out), self.table(), None
        if min_quality is None:
            asked = self.source.where.min_quality if self.source.where else None
            min_quality = exporting.TRAINING_QUALITY if asked is None else asked
        if not allow_evaluated:
            with _store() as store:
                evaluated = evaluated_questions(find_project(), store)
        return exporting.export_training(
            table, path, evaluated=evaluated, least_quality=min_quality, system=system
        )

    def _with(self, **settings: Any) -> "Dataset":
        return Dataset(**(dict(self.source) | settings))

    def _other_file(self, out: File) -> Path:
        path = Path(out).resolve()
        if path == self.source.path and not self.source.version:
            raise InputError(f"{out} is the dataset itself. Name another file to write.")
        return path

    @contextmanager
    def _editing(self, *, create: bool = False) -> Iterator[Draft]:
        with _store() as store, editing(self.source, create=create) as draft:
            draft.on_save = lambda table: snapshots.keep(store, self.source, [table])
            yield draft

    def _write_without(self, table: pa.Table, dropped: list[str], path: Path) -> None:
        """Copy the file as it is written where that is possible, else export its samples."""
        source = self.source
        if path.suffix.lower() == source.path.suffix.lower() and not (
            source.version or source.where
        ):
            with suppress(LossyRewriteError), editing(source) as draft:
                for sample_id in dropped:
                    draft.remove(sample_id)
                draft.save(to=path)
                return
        unwanted = pc.is_in(table["id"], pa.array(dropped, pa.string()))
        exporting.export_samples(table.filter(pc.invert(unwanted)), path)


def _store() -> Store:
    return Store.open(find_project())


def _why_no_models(samples: int, wanted: bool | None) -> str | None:
    from evalcore.models.local.loading import require_local_extra

    if wanted is False:
        return "The local models were switched off."
    if wanted is None and samples > MODELS_UP_TO:
        return f"The local models are slow on more than {MODELS_UP_TO:,} samples: pass --models."
    try:
        require_local_extra("Checking meaning")
    except InputError as error:
        if wanted:
            raise
        return str(error)
    return None
