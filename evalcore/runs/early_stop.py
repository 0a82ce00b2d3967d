"""Ending a run as soon as a regression is certain."""

import json
import logging
from typing import Any

import numpy as np
import pyarrow as pa

from evalcore.runs.baseline_files import baseline_for
from evalcore.runs.baseline_scores import Rescore, align_scorers
from evalcore.runs.baselines import baseline_folder, baseline_lock
from evalcore.runs.pairing import Pairing, score_of
from evalcore.runs.records import Run
from evalcore.runs.scored import Floats
from evalcore.runs.sides import Origin, Side, hash_texts
from evalcore.runs.verdicts import gate_of
from evalcore.stats.paired_sequential import DropWatch
from evalcore.stats.regression import EARLY_FALSE_ALARMS
from evalcore.store import files
from evalcore.store.store import Store

logger = logging.getLogger(__name__)


class EarlyStop:
    """Feed it the scored chunks in their seeded order, each with whole groups and all repeats.

    The order in which chunks finish would not do: it can depend on the answers.
    """

    def __init__(self, store: Store, run: Run, rescore: Rescore) -> None:
        self._run = run
        self._origin = Origin.of(run)
        self._samples, self._planned = 0, run.manifest.answers // self._origin.repeats
        files.remove(_proof_file(run))  # A resumed run proves it again, or has another baseline.
        dataset = Side(self._origin, store.location(run.manifest.dataset.snapshot))
        dataset.content["reference_context"] = "context"
        self._before = _baseline_means(store, run, dataset, rescore)
        hashes = hash_texts(dataset.column("id"))
        self._order = np.argsort(hashes)
        self._hashes = hashes[self._order]
        settings = gate_of(run.manifest)
        self._watches = {
            name: DropWatch(
                alpha=EARLY_FALSE_ALARMS / len(self._before), tolerance=settings.tolerated(name)
            )
            for name in self._before
        }
        if not self._watches:
            logger.info("This run cannot stop early: that needs a baseline and a gating scorer.")

    def feed(self, scored: pa.Table) -> str | None:
        """Return why the run should stop now, or None."""
        chunk = Side(self._origin, scored)
        self._samples += chunk.samples
        ids = hash_texts(chunk.sample_column("id"))
        samples = self._order[np.searchsorted(self._hashes, ids)]
        for name, watch in self._watches.items():
            differences = chunk.by_sample(chunk.score(name)) - self._before[name][samples]
            watch.add(differences, chunk.units)
        fallen = {name: watch.mean for name, watch in self._watches.items() if watch.certain}
        if not fallen or self._samples == self._planned:  # At the end nothing is left to save.
            return None
        drops = " and ".join(f"{name} fell by {-mean:.3f}" for name, mean in fallen.items())
        reason = f"Stopped early after {self._samples:,} samples: {drops}, beyond chance."
        proof = {"reason": reason, "scorers": list(fallen), "samples": self._samples}
        files.write_bytes(_proof_file(self._run), json.dumps(proof).encode())
        return reason


def early_proof(run: Run) -> dict[str, Any] | None:
    """Return the `reason`, `scorers` and `samples` of the run's early stop, if it had one."""
    if not (run.manifest.options.early_stop and files.exists(_proof_file(run))):
        return None
    proof: dict[str, Any] = json.loads(files.read_bytes(_proof_file(run)))
    return proof


def _proof_file(run: Run) -> str:
    return f"{run.folder}/early-stop.json"


def _baseline_means(store: Store, run: Run, dataset: Side, rescore: Rescore) -> dict[str, Floats]:
    """Return each gating scorer's baseline value for every sample of the dataset."""
    with baseline_lock(store, run.suite):
        baseline = baseline_for(store, run.suite, run.manifest.options, run_id=run.id)
        if baseline is None:
            return {}
        pairing = Pairing(baseline.parts, dataset)
        align_scorers(pairing, rescore, baseline_folder(store, run.suite))
        gating = [scorer.name for scorer in run.manifest.scorers if scorer.gates]
        return {name: pairing.baseline_means(score_of(name)) for name in gating}
