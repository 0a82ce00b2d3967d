import asyncio
import heapq
import time

from aiohttp import web

from evalcore.models.window import Window
from evalcore.settings.endpoint import Endpoint
from tests.support.endpoint import completion, error


def texts(count):
    return map(str, range(count))


def slow(seconds, limit=None, endpoint=None):
    async def script(_):
        if limit and endpoint.open > limit:
            return error(429, headers={"retry-after-ms": "50"})
        await asyncio.sleep(seconds)
        return "ok"

    return script


def test_concurrency_is_a_ceiling(endpoint, ask):
    endpoint.script = slow(0.02)
    ask(*texts(60), concurrency=5)
    assert endpoint.most_open == 5


def test_concurrency_grows_without_being_set(endpoint, ask):
    endpoint.script = slow(0.15)
    ask(*texts(200))
    assert endpoint.most_open >= 32


def test_an_endpoint_s_limit_is_found_and_nothing_is_lost(endpoint, ask):
    endpoint.script = slow(0.03, limit=8, endpoint=endpoint)
    replies = ask(*texts(400), retries=2)
    assert {reply.status for reply in replies} == {"ok"}
    assert 400 < len(endpoint.requests) < 440


def test_a_single_slot_server_is_not_flooded(endpoint, ask):
    slot = asyncio.Lock()

    async def one_at_a_time(_):
        async with slot:
            await asyncio.sleep(0.12)
        return "ok"

    endpoint.script = one_at_a_time
    assert {reply.status for reply in ask(*texts(20), timeout=1.1)} == {"ok"}
    assert len(endpoint.requests) <= 22


def test_target_and_judge_share_one_limit(endpoint, gateway, ask):
    endpoint.script = slow(0.02)
    gateway.client(Endpoint(model="m", base_url=endpoint.url, concurrency=3))
    ask(*texts(30), params={"temperature": 0})
    assert endpoint.most_open == 3


def test_set_rates_are_obeyed(ask, endpoint):
    started = time.monotonic()
    ask(*texts(11), requests_per_minute=1200)
    assert time.monotonic() - started >= 0.45
    endpoint.script = lambda _: completion("ok", usage=(90, 10))
    started = time.monotonic()
    ask(*texts(6), model="other", tokens_per_minute=60_000, concurrency=1)
    assert time.monotonic() - started >= 0.45


def test_exhausted_rate_limit_headers_pause_the_next_call(endpoint, ask):
    seen = []

    def script(_):
        seen.append(time.monotonic())
        left = "0" if len(seen) == 1 else "9"
        headers = {"x-ratelimit-remaining-requests": left, "x-ratelimit-reset-requests": "600ms"}
        return web.json_response(completion("ok"), headers=headers)

    endpoint.script = script
    ask(*texts(2), concurrency=1)
    assert seen[1] - seen[0] >= 0.4


def test_a_burst_of_refusals_ends_at_what_was_accepted():
    window = Window(64, timeout=300)
    for still_open in range(63, 15, -1):
        window.refused(now=1, open_calls=still_open)
    assert window.slots == 16


def test_a_renewed_quota_restores_the_pace():
    window = Window(100, timeout=300)
    window.succeeded(now=1, latency=1, overtook=True, in_demand=True)
    for second in range(2, 60):
        window.refused(now=second, open_calls=0)
    assert window.gap > 1
    window.succeeded(now=61, latency=1, overtook=True, in_demand=True)
    assert window.slots == 70


def replay(slots, seconds_each, first_takes=0):
    """Return the longest wait and the time for 300 calls on a server with a queue."""
    window, sent, ends, now, longest = Window(None, timeout=300), 0, [], 0.0, 0.0
    free_at = [float(first_takes)] * slots
    while sent < 300 or ends:
        while sent < 300 and len(ends) < window.slots:
            done = max(now, heapq.heappop(free_at)) + seconds_each
            heapq.heappush(free_at, done)
            heapq.heappush(ends, (done, done - now))
            sent += 1
        now, latency = heapq.heappop(ends)
        longest = max(longest, latency)
        window.succeeded(now=now, latency=latency, overtook=False, in_demand=True)
    return longest, now


def test_a_slow_first_reply_does_not_lead_to_timeouts_on_a_single_slot():
    longest, _ = replay(slots=1, seconds_each=25, first_takes=150)
    assert longest < 300


def test_slow_replies_alone_do_not_keep_the_window_small():
    _, seconds = replay(slots=1000, seconds_each=60)
    assert seconds <= 6 * 60  # Four at a time would take 75 rounds.
