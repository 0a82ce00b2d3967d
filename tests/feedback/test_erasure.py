from pathlib import Path

import pyarrow.parquet as pq

from evalcore.events import intake as events
from evalcore.events.reading import find_events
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
    write_lines,
)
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
