"""How well comments are put into complaint classes, on the model-labelled set beside this file.

python benchmarks/complaints.py [--part held_out|development] [--show]

It uses the judge of the project that it is run in, if there is one, and the local methods.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from evalcore.feedback.analysis.judged import read_by_judge
from evalcore.feedback.analysis.local import classes_by_model
from evalcore.feedback.analysis.phrases import CLASSES, OTHER, classes_by_phrases
from evalcore.models.gateway import Gateway
from evalcore.scorers.judge.asking import Asker
from evalcore.settings.endpoint import Endpoint
from evalcore.settings.project import find_project
from evalcore.stats.intervals import rate_interval
from evalcore.store.cache import Cache
from evalcore.store.store import Store
from evalcore.text.language import detect_language


def _share(hits: list[bool]) -> str:
    rate = rate_interval(sum(hits), len(hits))
    return f"{rate.mean:.0%} ({rate.low:.0%} to {rate.high:.0%}, n={rate.n})" if rate else "-"


def describe(texts: list[str], labels: list[set[str]], found: list[set[str]], show: bool) -> None:
    rows = [(t, want, got or {OTHER}) for t, want, got in zip(texts, labels, found, strict=True)]
    print("  all classes right:", _share([want == got for _, want, got in rows]))
    for language in ("en", "zh"):
        own = [want == got for text, want, got in rows if detect_language(text) == language]
        print(f"  {language}:", _share(own))
    for name in (*CLASSES, OTHER):
        precision = _share([name in want for _, want, got in rows if name in got])
        recall = _share([name in got for _, want, got in rows if name in want])
        print(f"  {name:11} precision {precision:28} recall {recall}")
    for text, want, got in rows if show else ():
        if want != got:
            print(f"    {text}: {sorted(got)}, not {sorted(want)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["held_out", "development"], default="held_out")
    parser.add_argument("--show", action="store_true", help="List the comments that were missed.")
    options = parser.parse_args()
    part = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())[options.part]
    texts = [text for comments in part.values() for text in comments]
    labels = [set(names.split()) for names, comments in part.items() for _ in comments]
    found = {
        "phrases": list(map(classes_by_phrases, texts)),
        "local models": classes_by_model(texts, None),
    }
    if isinstance(judge := find_project().settings.judge, Endpoint):
        with TemporaryDirectory() as folder, Store(folder) as store, Gateway() as gateway:
            readings = read_by_judge(Asker(judge, gateway, Cache(store)), texts)
        found[judge.model] = [each.classes if each else {"no verdict"} for each in readings]
    for method, classes in found.items():
        print(method)
        describe(texts, labels, classes, options.show)


if __name__ == "__main__":
    main()
