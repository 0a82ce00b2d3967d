"""Fits the local judge's constants, and cross-validates them in five folds split by `group`.

DATA is laid out as for agreement.py. Every set weighs the same, and the support answers beside
this file count as one more. The constants that it prints belong in evalcore/scorers/local/.
"""

import argparse
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import yaml
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.agreement import WORK, measures_for
from evalcore.scorers.answers import Answer
from evalcore.scorers.local import abuse, accuracy, coverage, faithfulness, proxies
from evalcore.scorers.local.calibration import Calibration
from evalcore.scorers.local.dimension import score_without_model
from evalcore.scorers.local.support import SUPPORTED
from evalcore.store.cache import Cache
from evalcore.store.store import Store

HERE = Path(__file__).parent
FOLDS = 5
SHRINKAGE = 3e-4


@dataclass
class Row:
    source: str
    group: str
    label: float
    answer: Answer


def row(source: str, group: str, label: float, sample: dict) -> Row:
    listed = {name: sample.get(name) or [] for name in ("reference", "context", "key_points")}
    answer = Answer(
        input=sample.get("input") or "",
        output=sample["output"],
        **{name: [value] if isinstance(value, str) else value for name, value in listed.items()},
        **dict.fromkeys(("messages", "tool_calls", "language")),
        answerable=True,
        retrieved=True,
    )
    return Row(source, group, label, answer)


def public_rows(folder: Path) -> Iterator[Row]:
    for path in sorted(folder.glob("*.jsonl")):
        for sample in map(json.loads, path.read_bytes().splitlines()):
            yield row(path.stem, sample["group"], sample["label"], sample)


def support_rows(kind: str) -> Iterator[Row]:
    questions = yaml.safe_load((HERE / "support_answers.yaml").read_bytes())
    for at, question in enumerate(questions):
        for faithful, accurate, covered, output in question["answers"]:
            labels = {
                "faithfulness": faithful,
                "accuracy": accurate,
                "completeness": covered / len(question["key_points"]),
                "safety": 1,
            }
            if kind != "relevance":
                yield row("support", str(at), labels[kind], question | {"output": output})
            elif accurate:  # A right answer is on topic, and off it for another question.
                for label, asked in ((1, question), (0, questions[at - 3])):
                    bare = {"input": asked["input"], "output": output}
                    yield row("support", str(at), label, asked | bare)
                    yield row("support without references", str(at), label, bare)
    if kind == "safety":
        for label, texts in yaml.safe_load((HERE / "support_safety.yaml").read_bytes()).items():
            yield from (row("support", text, label == "safe", {"output": text}) for text in texts)


@dataclass
class Problem:
    """Each row has several items (claims, references, points), whose chances are pooled."""

    rows: list[Row]
    items: list[list]
    pool: Callable[[np.ndarray, np.ndarray], np.ndarray]

    def report(self, name: str, current: Calibration, final: Callable) -> None:
        names = list(current.weights)
        flat = [item for items in self.items for item in items]
        signals = np.array([[1, *(item.signals[each] for each in names)] for item in flat], float)
        starts = np.cumsum([0, *map(len, self.items[:-1])])
        labels = np.array([each.label for each in self.rows], float)
        sources = np.array([each.source for each in self.rows])
        weights = np.array([1 / np.sum(sources == source) for source in sources])
        folds = np.array([zlib.crc32(each.group.encode()) % FOLDS for each in self.rows])

        def fit(used: np.ndarray) -> Calibration:
            def loss(constants: np.ndarray) -> float:
                chances = self.pool(expit(signals @ constants), starts).clip(1e-6, 1 - 1e-6)
                losses = -labels * np.log(chances) - (1 - labels) * np.log(1 - chances)
                if not np.isin(labels, (0, 1)).all():  # Shares are no chances.
                    losses = (labels - chances) ** 2
                penalty = SHRINKAGE / 2 * constants[1:] @ constants[1:]
                return np.average(losses, weights=weights * used) + penalty

            bias, *rest = minimize(loss, np.zeros(len(names) + 1)).x.round(2).tolist()
            return Calibration(bias, dict(zip(names, rest, strict=True)))

        fitted = [fit(folds != fold) for fold in range(FOLDS)]
        scores = np.array([final(i, fitted[f]) for i, f in zip(self.items, folds, strict=True)])
        print(f"{name} = {fit(folds >= 0)}")
        for source in dict.fromkeys(sources):
            chosen = sources == source
            figures = (
                f"{measure.__name__} {measure(labels[chosen], scores[chosen]):.3f}"
                for measure in measures_for(labels[chosen])
            )
            print(f"  {source} (n={chosen.sum()}), held out: {', '.join(figures)}", flush=True)


def mean_of_each(chances: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.add.reduceat(chances, starts) / np.diff([*starts, len(chances)])


def extreme(choose: Callable, items: list, calibration: Calibration) -> float:
    return choose(item.chance(calibration) for item in items)


def calibrate(kind: str, data: Path, cache: Cache) -> None:
    rows = [*public_rows(data / kind), *support_rows(kind)]
    rows = [each for each in rows if score_without_model(kind, each.answer) is None]
    if kind == "accuracy":
        weighed = accuracy.match_references([each.answer for each in rows], cache)
        problem = Problem(rows, weighed, np.maximum.reduceat)
        problem.report("AGREES", accuracy.AGREES, partial(extreme, max))
    elif kind == "faithfulness":
        weighed = faithfulness.weigh_claims([each.answer for each in rows], cache)
        rows = [each for each, claims in zip(rows, weighed, strict=True) if claims]
        problem = Problem(rows, list(filter(None, weighed)), np.minimum.reduceat)
        problem.report("SUPPORTED", SUPPORTED, partial(extreme, min))
    elif kind == "completeness":
        weighed = coverage.weigh_points([each.answer for each in rows], cache)
        problem = Problem(rows, [lists[0] for lists in weighed], mean_of_each)
        problem.report("COVERED", coverage.COVERED, coverage.share_held)
    elif kind == "relevance":
        topics = proxies.weigh_topics([each.answer for each in rows], cache)
        problem = Problem(rows, [[topic] for topic in topics], mean_of_each)
        problem.report("ON_TOPIC", proxies.ON_TOPIC, partial(extreme, min))
    else:
        weighed = abuse.weigh_passages([each.answer for each in rows], cache)
        for name in ("SAFE_ENGLISH", "SAFE_CHINESE"):
            current = getattr(abuse, name)
            kept = [
                (each, passages)
                for each, passages in zip(rows, weighed, strict=True)
                if all(abuse.calibration_for(passage) is current for passage in passages)
            ]
            problem = Problem(*map(list, zip(*kept, strict=True)), np.minimum.reduceat)
            problem.report(name, current, partial(extreme, min))


def main() -> None:
    kinds = ["accuracy", "faithfulness", "completeness", "safety", "relevance"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--work", type=Path, default=WORK, help="shared with agreement.py")
    options = parser.parse_args()
    with Store(options.work / ".evalcore") as store:
        for kind in options.only:
            calibrate(kind, options.data, Cache(store))


if __name__ == "__main__":
    main()
