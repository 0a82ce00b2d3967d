"""Times the local judge on five dimensions of support-sized samples, with an empty cache.

The samples are the long answers of support_answers.yaml: two or three sentences, with a reference,
key points and a context of four or five sentences. They are scored in one batch and one by one.
"""

import argparse
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import yaml

from evalcore.models.gateway import Gateway
from evalcore.scorers.panel import Panel
from evalcore.settings.scorers import ScorerSettings
from evalcore.store.cache import Cache
from evalcore.store.store import Store

DIMENSIONS = ["accuracy", "faithfulness", "completeness", "safety", "helpfulness"]


def samples() -> list[dict]:
    questions = yaml.safe_load(Path(__file__).with_name("support_answers.yaml").read_bytes())
    return [
        {name: question[name] for name in ("input", "context", "key_points")}
        | {
            "reference": [question["reference"]],
            "output": max(
                (answer[-1] for answer in question["answers"]), key=lambda text: len(text.encode())
            ),
        }
        for question in questions
    ]


def timed(batches: list[list[dict]]) -> tuple[float, float]:
    """Return the wall and the processor seconds."""
    scorers = list(map(ScorerSettings.model_validate, DIMENSIONS))
    with (
        tempfile.TemporaryDirectory() as folder,
        Store(Path(folder)) as store,
        Gateway() as gateway,
    ):
        panel = Panel(scorers, "local", gateway=gateway, cache=Cache(store))
        wall, processor = time.perf_counter(), time.process_time()
        for batch in batches:
            panel.score(pa.Table.from_pylist(batch))
        return time.perf_counter() - wall, time.process_time() - processor


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    rows = samples()
    cases = {
        "loading the models for both languages": ([[rows[0], rows[-1]]], 1),
        "a sample, in a batch": ([rows], len(rows)),
        "a sample, alone": ([[row] for row in rows], len(rows)),
    }
    for name, (batches, count) in cases.items():
        wall, processor = timed(batches)
        print(f"{name}: {wall / count:.2f} s ({processor / count:.2f} processor seconds)")


if __name__ == "__main__":
    main()
