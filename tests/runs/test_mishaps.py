"""A kill or a full disk at any stage loses no answer and never passes for success."""

import random
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest

from evalcore.runs.records import list_runs
from evalcore.store.store import Store
from tests.support.endpoint import echo
from tests.support.mishaps import STAGES, fill_disk, kill, run_with
from tests.support.suites import model, write_suite

SAMPLES, AT_ONCE = 70, 4
STABLE = ["id", "output", "status", "score.exact_match"]


def essence(outcome):
    summary = outcome.json
    compared = summary["comparison"] and summary["comparison"]["scores"]
    results = pd.read_parquet(summary["results"], columns=STABLE).to_dict()
    assert "</html>" in Path(summary["report"]).read_text()
    return outcome.status, summary["verdict"], summary["scores"], compared, results


def moments(writes, seed):
    draw = random.Random(seed)
    return [(stage, draw.randrange(writes[stage])) for stage in STAGES if stage in writes]


@pytest.mark.parametrize(
    ("mishap", "verdict"), [(kill, "passed"), (kill, "failed"), (fill_disk, "failed")]
)
def test_the_same_command_then_equals_an_unbroken_run(evalcore, endpoint, mishap, verdict):
    command = "run", write_suite(model(endpoint, concurrency=AT_ONCE), SAMPLES), "--json"
    Path(".evalcore").mkdir()
    if verdict == "failed":
        assert evalcore(*command).json["pinned"]
        endpoint.script = lambda body: echo(body) if int(echo(body)[1:]) % 2 else "worse"
    shutil.copytree(".evalcore", "before")
    earlier = len(list(Path("before").glob("runs/*")))
    unbroken, writes = run_with(None, None, *command)
    expected = essence(unbroken)
    assert (unbroken.json["verdict"], {*STAGES[1:]} - {*writes}) == (verdict, set())

    for moment in moments(writes, mishap.__name__ + verdict):
        shutil.rmtree(".evalcore")
        shutil.copytree("before", ".evalcore")
        endpoint.received.clear()
        broken, _ = run_with(mishap, moment, *command)
        with Store(".evalcore") as store:
            ended = [run for run in list_runs(store)[::-1][earlier:] if run.verdict]
            for run in ended:  # The mishap came while it was tidying up.
                assert (run.verdict, run.summary()["scores"]) == expected[1:3], moment
        if not ended:
            assert broken.status == (-signal.SIGKILL if mishap is kill else 3), moment
            assert essence(evalcore(*command)) == expected, moment
            assert SAMPLES <= len(endpoint.requests) <= SAMPLES + 2 * AT_ONCE, moment
