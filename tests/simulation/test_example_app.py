"""The example's support application, as a suite's target and as a live service's client."""

import subprocess
import sys
from pathlib import Path

from evalcore.events.reading import stored_kinds
from evalcore.store.store import Store
from tests.support.site import serve


def test_a_chat_is_assigned_logged_and_rated(evalcore, tmp_path, monkeypatch):
    evalcore("init")
    evalcore("experiment", "start", "tone")
    with serve(tmp_path) as site:
        monkeypatch.setenv("EVALCORE_URL", site.url)
        monkeypatch.setenv("EVALCORE_TOKEN", site.token("application"))
        assert evalcore("run", "app").status == 0
        with Store.open(site.project) as store:
            assert not stored_kinds(store)
        typed = "Is PayPal accepted?\n5\n锅具保修几年？\n= 五年。\nxyzzy\n"
        chat = subprocess.run(
            [sys.executable, "app.py"], input=typed, capture_output=True, encoding="utf-8"
        )
    assert (chat.returncode, chat.stderr) == (0, "")
    assert all(said in chat.stdout for said in ("and PayPal.", "锅具保修5年", "I don't know"))
    given = {each["type"]: each for each in evalcore("feedback", "list", "--json").json}
    assert given["positive"]["question"] == "Is PayPal accepted?"
    assert given["correction"]["corrected_answer"] == "五年。"
    metrics = evalcore("experiment", "analyze", "tone", "--json").json["metrics"]
    assert str(metrics).count("'n': 1") == 3


def test_a_model_that_cannot_be_loaded_is_never_replaced_by_quoting(evalcore):
    evalcore("init")
    Path("model").mkdir()
    settings = Path("app.toml")
    settings.write_text(settings.read_text().replace('en = "quote"', 'en = "./model"'))
    outcome = evalcore("run", "app")
    assert outcome.status == 2 and "model" in outcome.stderr


def test_an_edit_to_the_applications_prompt_is_shown(evalcore):
    evalcore("init")
    evalcore("run", "app")
    Path("prompts/quote.md").write_text("See our website.\n")
    outcome = evalcore("run", "app")
    assert outcome.status == 1 and "+ See our website." in outcome.stdout
    stored = "".join(path.read_text() for path in Path(".evalcore/runs").glob("*/run.json"))
    assert "See our website." in stored and "retrieved = 2" not in stored
