"""The samples that a run will ask about, checked before any call is made."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from evalcore.datasets.snapshots import snapshot
from evalcore.errors import InputError
from evalcore.models.faults import Rejection
from evalcore.runs.chunking import sample_chunks
from evalcore.runs.gate import check_slices, preflight
from evalcore.runs.manifest import DatasetUsed
from evalcore.runs.records import find_run
from evalcore.runs.session import Session
from evalcore.runs.statistics import check_report_settings
from evalcore.store import files
from evalcore.targets.base import Target, to_samples


@dataclass(frozen=True)
class Requests:
    session: Session
    dataset: DatasetUsed
    samples: int
    columns: list[str]
    """Those that the target reads."""

    def chunks(self) -> Iterator[pa.Table]:
        return sample_chunks(
            self.session.job, self.session.store.location(self.dataset.snapshot), self.samples
        )

    def digests(self, target_key: str) -> list[list[str]] | None:
        """Return a digest of each request, by chunk. Refuse a sample that cannot be asked."""
        target = self.session.target
        if target is None:
            return None
        return [self._digest(target, chunk, target_key) for chunk in self.chunks()]

    def _digest(self, target: Target, chunk: pa.Table, target_key: str) -> list[str]:
        digests = []
        for name, sample in zip(
            chunk["id"].to_pylist(), to_samples(chunk.select(self.columns)), strict=True
        ):
            if sample["input"] is None and not sample["messages"]:
                raise InputError(f"{self.dataset.path}: sample '{name}' has no input to ask.")
            try:
                target.request(sample)
            except Rejection as rejection:
                raise InputError(f"{rejection.message} (for sample '{name}')") from None
            content = target_key + json.dumps(sample, default=str)
            digests.append(hashlib.blake2b(content.encode(), digest_size=10).hexdigest())
        return digests


def prepare_requests(session: Session) -> Requests:
    """Check everything that can be checked quickly, then load the dataset."""
    job, store = session.job, session.store
    target, scorers = session.target, session.panel.descriptions
    preflight(store, job.suite, job.options, scorers)
    if job.options.answers_from:
        dataset = find_run(store, job.options.answers_from).manifest.dataset
    else:
        taken = snapshot(store, job.suite.dataset)
        path = str(job.suite.dataset.path)
        dataset = DatasetUsed(
            path=path,
            version=taken.version,
            snapshot=taken.location.removeprefix(f"{store.root}/"),
            samples=taken.samples,
        )
        if target is None and not (taken.filled.get("output") or taken.filled.get("tool_calls")):
            raise InputError(
                f"`target: recorded` needs answers, but {path} has no `output` column. "
                "Name yours with `columns: {output: ...}` under `dataset`."
            )
    with files.open_parquet(store.location(dataset.snapshot)) as stored:
        available = stored.schema_arrow.names
    check_slices(job.suite, available)
    check_report_settings(job.suite.report, scorers)
    samples = min(dataset.samples, job.options.limit or dataset.samples)
    return Requests(session, dataset, samples, target.columns(available) if target else [])
