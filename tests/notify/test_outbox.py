import base64
import hashlib
import hmac
import logging
import threading
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select, update

from evalcore.errors import InputError
from evalcore.notify import feishu
from evalcore.notify.channels import channels
from evalcore.notify.outbox import OVERTAKEN_AFTER_ATTEMPTS, Message, deliver, enqueue
from evalcore.settings.project import find_project
from evalcore.store.schema.outbox import deliveries, messages
from tests.support.command import free_port
from tests.support.prefect_server import wait_for
from tests.support.webhook import Webhook

MESSAGE = Message("one", "evalcore: 客服 failed", "accuracy fell, p < 0.05", "http://a.test/runs/1")


@pytest.fixture
def hook():
    with Webhook() as webhook:
        yield webhook


@pytest.fixture
def notifying(tmp_path):
    def configure(*addresses):
        lines = "".join(f"  - {address}\n" for address in addresses)
        (tmp_path / "evalcore.yaml").write_text(f"notify:\n{lines}")
        return find_project(tmp_path)

    return configure


def test_a_key_is_sent_once(any_store, notifying, hook):
    project = notifying(hook.url)
    assert [enqueue(any_store, project, MESSAGE) for _ in range(2)] == [True, False]
    assert [deliver(any_store, project) for _ in range(2)] == [1, 0]
    assert not enqueue(any_store, project, MESSAGE)
    [sent] = hook.messages
    assert sent["title"] == "evalcore: 客服 failed"
    assert sent["message"] == "accuracy fell, p < 0.05\nhttp://a.test/runs/1"


def test_a_webhook_that_was_down_gets_each_message_later_once_and_in_order(store, notifying, hook):
    project = notifying(hook.url)
    hook.status = 500
    for word in ("opened", "resolved"):
        enqueue(store, project, Message(word, word, "."))
    assert deliver(store, project) == 0
    hook.status = 200
    assert deliver(store, project, only_due=True) == 0
    assert deliver(store, project) == 2
    assert deliver(store, project) == 0
    assert [sent["title"] for sent in hook.messages] == ["opened", "resolved"]
    assert hook.refused == 1


def test_a_hanging_channel_holds_up_no_other(store, notifying, hook):
    with Webhook() as hanging:
        hanging.open.clear()
        project = notifying(hanging.url, hook.url)
        enqueue(store, project, MESSAGE)
        sending = threading.Thread(target=deliver, args=[store, project])
        sending.start()
        wait_for(lambda: hook.messages)
        assert not hanging.messages
        hanging.open.set()
        sending.join()
        assert len(hanging.messages) == len(hook.messages) == 1


def test_senders_at_once_send_once(any_store, notifying, hook):
    project = notifying(hook.url)
    enqueue(any_store, project, MESSAGE)
    senders = [threading.Thread(target=deliver, args=[any_store, project]) for _ in range(4)]
    for sender in senders:
        sender.start()
    for sender in senders:
        sender.join()
    assert len(hook.messages) == 1


def test_a_message_that_keeps_failing_is_overtaken_and_at_last_given_up(store, notifying, hook):
    project = notifying(hook.url)
    hook.status = 400
    enqueue(store, project, MESSAGE)
    with store.write() as connection:
        later = datetime.now(UTC) + timedelta(minutes=5)
        stuck = update(deliveries).values(attempts=OVERTAKEN_AFTER_ATTEMPTS, next_attempt=later)
        connection.execute(stuck)
        connection.execute(update(messages).values(created=later - timedelta(days=8)))
    enqueue(store, project, Message("two", "second", "."))
    hook.status = 200
    assert deliver(store, project, only_due=True) == 1
    hook.status = 400
    deliver(store, project)
    deliver(store, project)
    assert hook.refused == 1


def test_addresses_are_neither_stored_nor_logged(store, notifying, hook, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("evalcore"), "propagate", True)
    caplog.set_level(logging.INFO)
    hook.status = 500
    project = notifying(
        f"{hook.url}/hook/s3cr3t?token=s3cr3t",
        f"json://me:s3cr3t@127.0.0.1:{free_port()}/s3cr3t",
        f"http://127.0.0.1:{free_port()}/open-apis/bot/v2/hook/s3cr3t?secret=s3cr3t",
        "nosuchservice://s3cr3t",
    )
    enqueue(store, project, MESSAGE)
    assert deliver(store, project) == 0
    with store.read() as connection:
        rows = connection.execute(select(deliveries)).all()
    assert len(rows) == 4
    assert "Notifying channel 1 (http) failed: refused with code 500" in caplog.text
    assert "s3cr3t" not in f"{rows}{caplog.text}{project}{project.settings.model_dump_json()}"


def test_channels_come_from_the_environment_too(store, notifying, hook, monkeypatch):
    project = notifying(f"{hook.url}/${{TEAM}}?token=t", "$LATER")
    monkeypatch.setenv("TEAM", "team")
    monkeypatch.setenv("EVALCORE_NOTIFY", f"{hook.url}/a,{hook.url}/b {hook.url}/c")
    enqueue(store, project, MESSAGE)
    assert deliver(store, project) == 4
    monkeypatch.setenv("LATER", f"{hook.url}/later")
    assert deliver(store, project) == 1
    assert sorted(c.path for c in hook.calls) == ["/a", "/b", "/c", "/later", "/team?token=t"]


def test_text_stays_text_and_keeps_no_secret(store, notifying, hook, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "plain-looking-value")
    project = notifying(hook.url)
    body = '<!channel> <at user_id="all"></at> @everyone <script> =1+1 plain-looking-value'
    enqueue(
        store, project, Message("k", "two\nlines \ud800", f"{body} li@example.com {'长' * 900}")
    )
    deliver(store, project)
    [sent] = hook.messages
    assert sent["title"] == "two lines ?"
    assert sent["message"].startswith(
        '‹!channel> ‹at user_id="all">‹/at> ＠everyone ‹script> =1+1 [secret] [EMAIL] 长'
    )
    assert len(sent["message"].encode()) < 1500


def test_a_feishu_robot_gets_a_signature_and_its_refusal_counts(store, notifying, hook):
    project = notifying(f"{hook.url}/open-apis/bot/v2/hook/abc?secret=Sig123")
    enqueue(store, project, MESSAGE)
    hook.answer = {"code": 19021, "msg": "sign match fail"}
    assert deliver(store, project) == 0
    hook.answer = {"code": 0}
    assert deliver(store, project) == 1
    call = hook.calls[-1]
    key = f"{call.json['timestamp']}\nSig123".encode()
    assert base64.b64decode(call.json["sign"]) == hmac.new(key, digestmod=hashlib.sha256).digest()
    assert call.path == "/open-apis/bot/v2/hook/abc"
    assert call.json["content"]["text"].startswith("evalcore: 客服 failed\naccuracy")
    assert feishu.parse("lark://Sig123@ab-CD") == feishu.Robot(
        "https://open.larksuite.com/open-apis/bot/v2/hook/ab-CD", "Sig123"
    )


@pytest.mark.parametrize(
    ("address", "service", "secret"),
    [
        (
            "https://oapi.dingtalk.com/robot/send?access_token=ab12&secret=SECcd34",
            "DingTalk",
            "SECcd34",
        ),
        ("dingtalk://SECcd34@ab12", "DingTalk", "SECcd34"),
        ("feishu://ab12-cd34", "Feishu", None),
        ("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=ab-12", "WeCom Bot", None),
        (
            "https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
            "Slack",
            None,
        ),
        ("mailtos://me:word@example.com", "E-Mail", None),
    ],
)
def test_addresses_as_people_paste_them_find_their_service(notifying, address, service, secret):
    [channel] = channels(notifying(address))
    [plugin] = channel.sender().args[0]
    assert (str(plugin.service_name), getattr(plugin, "secret", None)) == (service, secret)


def test_a_bare_token_is_refused_with_its_line_and_not_echoed(notifying):
    with pytest.raises(InputError, match=r"line 2: notify.0: write a URL") as refusal:
        notifying("xoxb-s3cr3t")
    assert "s3cr3t" not in str(refusal.value)
