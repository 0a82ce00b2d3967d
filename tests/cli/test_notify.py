from evalcore.notify.outbox import Message, enqueue
from tests.support.webhook import Webhook


def test_each_channel_is_tried_and_named(evalcore, store, project, monkeypatch):
    assert evalcore("notify").status == 2
    with Webhook() as good, Webhook() as down:
        down.status = 500
        monkeypatch.setenv("EVALCORE_NOTIFY", good.url)
        enqueue(store, project, Message("key", "Left over", "From last night."))
        assert evalcore("notify").status == 0
        assert [each["title"] for each in good.messages] == ["evalcore: test", "Left over"]

        monkeypatch.setenv("EVALCORE_NOTIFY", f"{down.url} {good.url}")
        outcome = evalcore("notify")
        assert (outcome.status, outcome.stdout.splitlines()) == (
            3,
            ["channel 1 (http): failed: refused with code 500", "channel 2 (http): sent"],
        )
    monkeypatch.setenv("EVALCORE_NOTIFY", "pigeon://loft")
    assert evalcore("notify").status == 2
