"""Writes the small store that every later version must open whole.

Run once for a release, in an empty folder whose path may be published:
python -m tests.store.keep_store FOLDER
"""

import json
import os
import shutil
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

from tests.support.command import run_evalcore

STORES = Path(__file__).resolve().with_name("stores")
SAMPLES = [
    ("退货期限？", "7天"),
    ("Shipping fee?", "$5"),
    ("Warranty?", "5 years"),
    ("PayPal?", "Yes"),
]
FILES = {
    "evalcore.yaml": "timezone: Asia/Shanghai\n",
    "suites/faq.yaml": "dataset: ../faq.csv\ntarget: recorded\nscorers: [exact_match, f1]\n",
    "faq.csv": "id,input,reference,output\n"
    + "".join(f"s{n},{asked},{right},{right}\n" for n, (asked, right) in enumerate(SAMPLES)),
    "ratings.csv": "item,rater,criterion,score\n"
    + "".join(f"i{n},rater-{r},clarity,{min(5, n + r)}\n" for n in range(1, 5) for r in (0, 1)),
    "monitors/logs.yaml": "source: ../log.csv\nmetrics:\n"
    "  slow: {column: latency, aggregate: mean, better: lower, critical: 10}\n",
    "log.csv": "timestamp,id,user,latency\n"
    + "".join(f"2026-11-02 09:{n}0,e{n},u{n},60\n" for n in range(6)),
    "experiments/tone.yaml": "control: a\nvariants: {a: {}, b: {config: {temperature: 1}}}\n"
    "metrics: {solved: {better: higher}}\n",
    "feedback.csv": "id,type,question,answer,rating,corrected_answer,timestamp\n"
    "f1,positive,Are repairs free?,They are.,5,,2026-11-02\n"
    "f2,correction,怎么注销账户？,不知道。,1,在隐私页面注销。,2026-11-02\n",
}
WRITING = [
    "run faq",
    "run faq --label again",
    "review import ratings.csv --name imported",
    "review create drawn --run faq --rater rater-0",
    "monitor logs",
    "experiment start tone",
    "feedback import feedback.csv",
    "feedback approve f2",
    "feedback export --format dpo --out training",
]
READING = [
    "runs",
    "baseline show",
    "dataset history",
    "review list",
    "review report imported",
    "incidents",
    "experiment list",
    "feedback list",
]


def succeed(line):
    outcome = run_evalcore(*line.split(), "--json")
    assert outcome.status == 0, f"{line}: {outcome.stderr}"
    return outcome.json


def write_project():
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def main(folder):
    folder.mkdir(parents=True)
    os.chdir(folder)
    write_project()
    for line in WRITING:
        succeed(line)
    shown = json.dumps({line: succeed(line) for line in READING})
    Path("shown.json").write_text(shown.replace(f"{folder}/.evalcore", "STORE"))
    shutil.rmtree(".evalcore/locks")
    STORES.mkdir(exist_ok=True)
    with tarfile.open(STORES / f"{version('evalcore-pipeline')}.tar.xz", "x:xz") as archive:
        archive.add(".")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
