"""The client's promise: the application's requests never wait for it, or fail because of it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from evalcore import Client, InputError
from evalcore.events.reading import find_events
from tests.support.prefect_server import wait_for
from tests.support.webhook import Webhook


def received(service):
    return [item for call in service.calls for item in call.json]


def test_what_threads_log_is_stored_once_under_the_ids_that_were_returned(site, store):
    with Client(site.url, site.token("application")) as client, ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda n: client.log(input=f"问题 {n}", latency=n), range(3000)))
        assert client.flush(60)
    found = find_events(store, ids)
    assert [found[name]["latency"] for name in ids] == list(range(3000))


def test_any_value_is_taken_and_one_that_the_service_refuses_costs_no_other(site, store):
    client, loop = Client(site.url, site.token("application")), []
    loop.append(loop)
    good = client.log(
        timestamp=datetime(2025, 3, 3, tzinfo=UTC),
        latency=timedelta(seconds=1.5),
        tokens=np.int64(7),
        error=TimeoutError("slow"),
        output="half \ud83d",
        cost=float("nan"),
    )
    for bad in ({"latency": "slow"}, {"loop": loop}, {"input": "x" * 4_000_000}, 5):
        client.log(bad)
    assert client.flush(60) and client.dropped == 4
    event = find_events(store, [good])[good]
    assert (event["latency"], event["tokens"], event["error"]) == (1.5, 7, "TimeoutError: slow")


def test_logging_goes_on_while_the_service_hangs_and_the_buffer_is_bounded():
    with Webhook() as service:
        service.open.clear()
        client = Client(service.url, buffer_bytes=10_000)
        ids = [client.log(input="x" * 900) for _ in range(100)]
        assert (client.dropped, client.flush(0)) == (90, False)
        service.open.set()
        assert client.flush(60)
    assert [item["id"] for item in received(service)] == ids[:10]


def test_events_wait_through_an_outage_and_the_token_is_never_logged(caplog):
    with Webhook() as service:
        service.status = 503
        client = Client(service.url, "the-secret")
        name = client.log(latency=1)
        wait_for(lambda: service.refused)
        service.status = 200
        assert client.flush(60) and not client.dropped
    assert [item["id"] for item in received(service)] == [name]
    assert "answered 503" in caplog.text and "the-secret" not in caplog.text


def test_it_needs_only_the_standard_library_and_sends_the_rest_at_exit_and_after_a_fork():
    script = """
import multiprocessing, sys
import evalcore
client = evalcore.Client(sys.argv[1])
client.log(id="parent")
worker = multiprocessing.get_context("fork").Process(target=lambda: client.log(id="child"))
worker.start()
worker.join()
assert not {"pandas", "prefect", "numpy", "pyarrow", "pydantic"} & set(sys.modules)
client.log(id="last")
"""
    with Webhook() as service:
        subprocess.run([sys.executable, "-c", script, service.url], check=True)
    assert sorted(item["id"] for item in received(service)) == ["child", "last", "parent"]


def test_a_malformed_address_is_refused_at_once():
    with pytest.raises(InputError, match="needs a URL"):
        Client("localhost:4280")
