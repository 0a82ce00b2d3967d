from pathlib import Path

import pyarrow.parquet as pq
import pytest

from evalcore.events import intake as events
from evalcore.events.reading import find_events
from evalcore.feedback import erasure
from evalcore.store.cache import Cache
from tests.support.feedback import (
    add_suite,
    configure,
    correction,
    feedback,
    give,
    item,
    listed,
    praise,
    read_lines,
    write_lines,
)
from tests.support.reviews import answers, rate_all, report, review_of_file, run_recorded, succeed
from tests.support.suites import stored_bytes


def test_nothing_of_an_erased_user_stays(evalcore, any_store, project):
    configure()
    add_suite([{"input": "Open today?", "reference": "Yes."}])
    logged = [
        {"id": "e1", "user": "zoe", "input": "quokka one", "output": "A."},
        {"id": "e2", "user": "bo", "input": "kept", "output": "A."},
    ]
    rows = [
        {"id": "by event", "type": "negative", "event": "e1"},
        {"id": "by an agent", "user": "agent", "rating": 5, "event": "e1"},
        praise("quokka two", "A.", id="praise", user="zoe"),
        correction("golden", "quokka three", "A.", "B.", user="zoe"),
        item("suggestion", id="quoted", user="zoe", comment="quokka four"),
        praise("kept", "A.", id="other", user="bo"),
    ]
    give(*rows)
    events.receive(any_store, logged, project.zone)
    feedback("approve", "golden", "--to", "golden")
    feedback("report")
    feedback("export")
    created = evalcore("review", "create", "live", "--file", write_lines("log.jsonl", logged))
    assert created.status == 0, created.stderr
    Cache(any_store, from_production=True).put({"reason": b"quokka five"})
    assert evalcore("feedback", "erase", "zoe").status != 0  # Not without a yes.

    assert feedback("erase", "zoe", "--yes") == {
        **{"feedback": 5, "events": 2, "review_items": 1},
        **{"golden_samples": 1, "reports": 1, "cache_entries": 1},
    }
    assert listed() == ["other"]
    assert list(find_events(any_store, ["e1", "e2"])) == ["e2"]
    tables = (str(pq.read_table(path).to_pylist()) for path in Path().rglob("*.parquet"))
    left = stored_bytes() + "".join(tables).encode() + Path("data/support.jsonl").read_bytes()
    assert b"quokka" not in left
    assert give(*rows)["erased"] == 5
    assert listed() == ["other"]


def test_a_request_logged_without_a_user_goes_with_their_feedback_on_it(any_store, project):
    logged = [{"id": name, "input": f"{name}?", "output": "A."} for name in ("own", "shared", "no")]
    events.receive(any_store, logged, project.zone)
    given = [("zoe", "own"), (None, "own"), ("zoe", "shared"), ("bo", "shared")]
    give(*({"id": f"{u} {e}", "type": "negative", "user": u, "event": e} for u, e in given))
    feedback("erase", "zoe", "--yes")
    assert sorted(find_events(any_store, ["own", "shared", "no"])) == ["no", "shared"]
    assert listed() == ["bo shared"]


def test_a_golden_sample_that_shares_an_events_id_keeps_its_ratings(store, project):
    review_of_file(answers(2))
    rate_all({"s0": 5, "s1": 4})
    logged = [
        {"id": "s0", "user": "zoe", "input": "Something else?", "output": "A."},
        {"id": "s1", "user": "zoe", "input": "question 1", "output": "A."},
    ]
    events.receive(store, logged, project.zone)
    feedback("erase", "zoe", "--yes")
    assert [each["item"] for each in report()["items"]] == ["s0"]


@pytest.mark.parametrize("column", ["user_id", "用户"])
def test_a_reviewed_and_promoted_answer_is_erased(column):
    add_suite([{"id": "g", "input": "Open today?", "reference": "Yes."}])
    run_recorded([sample | {column: 7 + n} for n, sample in enumerate(answers(2))])
    succeed("review", "create", "r")
    rate_all({"s0": 5, "s1": 5})
    succeed("review", "promote", "r", "--to", "data/support.jsonl")
    erased = feedback("erase", "7", "--yes")
    assert (erased["review_items"], erased["golden_samples"]) == (1, 1)
    left = [sample["input"] for sample in read_lines("data/support.jsonl")]
    assert left == ["Open today?", "question 1"]


def test_an_erasure_that_was_cut_short_is_finished_by_the_next(store, project, monkeypatch):
    logged = {"id": "e", "user": "zoe", "input": "Q?", "output": "A."}
    events.receive(store, [logged], project.zone)
    give({"user": "agent", "rating": 5, "event": "e"})
    erase_events = erasure.upkeep.erase_user

    def erase_and_die(*arguments):
        erase_events(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(erasure.upkeep, "erase_user", erase_and_die)
        erasure.erase_user(store, project, "zoe")
    feedback("erase", "zoe", "--yes")
    assert listed() == []
