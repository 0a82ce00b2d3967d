"""Each command that writes, killed or out of disk at one of its writes, or run twice at once.

Run again, it must leave the project as one undisturbed call would. MISHAPS=all tries every write.
"""

import os
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import pytest

from tests.store.keep_store import succeed, write_project
from tests.support.command import run_evalcore
from tests.support.mishaps import fill_disk, kill, run_with

BEFORE = ["run faq", "run faq", "feedback import feedback.csv", "feedback import erased.csv"]
# Each command, and those that show what it did.
COMMANDS = {
    "review import ratings.csv --name r": ["review report r"],
    "review create r --run faq --rater rater-0": ["review report r"],
    "monitor logs": ["incidents"],
    "experiment start tone": ["experiment list"],
    "feedback import more.csv": ["feedback list"],
    "feedback approve f2 --to golden --dataset faq.csv": ["feedback list", "dataset show faq.csv"],
    "feedback export --format sft --out training": [],
    "feedback erase u1 --yes": ["feedback list"],
    "dataset edit faq.csv s1 --reference $6": ["dataset show faq.csv"],
    "baseline set latest": ["baseline show"],
}
MORE = "id,user,type,question,answer,timestamp\nf3,u1,negative,Why?,Because.,2026-11-02\n"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    with chdir(folder):
        write_project()
        Path("more.csv").write_text(MORE)
        Path("erased.csv").write_text(MORE.replace("f3", "f4"))
        for line in BEFORE:
            succeed(line)
    return folder


def state(line):
    shown = [repr(succeed(each)) for each in COMMANDS[line]]
    shown += [path.read_text("utf-8") for path in sorted(Path().glob("training/*.jsonl"))]
    return [re.sub(r"20(?!26-1)\d\d-\d\d-\d\dT[\d:.]+", "NOW", each) for each in shown]


@pytest.mark.parametrize("line", COMMANDS)
def test_a_mishap_loses_nothing_and_reports_no_false_success(line, prepared, tmp_path):
    def start_over():
        shutil.rmtree(tmp_path / "project", ignore_errors=True)
        os.chdir(shutil.copytree(prepared, tmp_path / "project"))

    start_over()
    outcome, writes = run_with(kill, None, *line.split())
    assert outcome.status == 0, outcome.stderr
    expected = state(line)
    assert expected

    moments = [(stage, at) for stage, count in writes.items() for at in range(count)]
    moments = [(None if stage == "null" else stage, at) for stage, at in moments]
    for mishap in (kill, fill_disk):
        every = os.environ.get("MISHAPS") == "all"
        for moment in moments if every else [random.Random(line + mishap.__name__).choice(moments)]:
            start_over()
            broken, _ = run_with(mishap, moment, *line.split())
            assert broken.status in (0, 3, -9), (moment, broken.stderr)
            if broken.status:
                run_evalcore(*line.split())
            assert state(line) == expected, (mishap, moment)

    start_over()
    with ThreadPoolExecutor(2) as pool:
        both = list(pool.map(lambda _: run_with(kill, None, *line.split())[0], range(2)))
    assert sorted(each.status for each in both) in ([0, 0], [0, 2])
    assert state(line) == expected
