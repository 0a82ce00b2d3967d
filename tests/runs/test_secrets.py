"""No key reaches the store, a report or a message, wherever the user put it."""

import traceback
from pathlib import Path

import pandas as pd
import pytest

import evalcore as library
from evalcore.settings.credentials import shown_url
from tests.support.endpoint import echo, error
from tests.support.suites import model, stored_bytes, write_suite

KEY = "k3y+8f2a/91c4&77d0e5b6"
MARK = "8f2a"  # Survives percent-encoding and cutting short.


def assert_hidden(evalcore, suite):
    outcomes = [evalcore("run", suite, *more) for more in (["--dry-run"], ["--json"])]
    assert not any(MARK in each.stdout + each.stderr for each in outcomes)
    assert f"k3y+{MARK}".encode() not in stored_bytes()
    assert f"k3y%2B{MARK}".encode() not in stored_bytes()
    return pd.read_parquet(outcomes[1].json["results"])


def tell_on_the_first(body, request):
    said = f"{request.raw_path} {dict(request.headers).get('Authorization', '')[7:]} {body}"
    return error(500, said) if body["q"] == "q0" else {"answer": body["q"]}


@pytest.mark.parametrize("key", [KEY, "${APP_KEY}"])
@pytest.mark.parametrize("place", ["query", "body", "header"])
def test_an_http_application_s_key(evalcore, endpoint, monkeypatch, key, place):
    if key != KEY:
        monkeypatch.setenv("APP_KEY", KEY)
    http = {"url": endpoint.url, "body": {"q": "{{ input }}"}}
    if place == "query":
        http["url"] += "?v=2&key=" + key.replace("+", "%2B").replace("&", "%26")
    elif place == "body":
        http["body"]["auth"] = {"apiKey": key}
    else:
        http["headers"] = {"Authorization": f"Bearer {key}"}
    endpoint.script = tell_on_the_first
    results = assert_hidden(evalcore, write_suite({"http": http, "retries": 0}, 2))
    assert "***" in results.error[0]
    assert MARK not in results.error[0]
    sent = endpoint.received[0]
    assert KEY in {
        sent.query.get("key"),
        sent.body.get("auth", {}).get("apiKey"),
        sent.headers.get("authorization", "")[7:],
    }


@pytest.mark.parametrize("kind", ["http", "model"])
@pytest.mark.parametrize("reachable", [True, False])
def test_a_key_in_the_path(evalcore, endpoint, kind, reachable):
    key = f"sk-Zq71{MARK}Xw04LmN9pR5t"
    server = endpoint.url.removesuffix("/v1") if reachable else "http://127.0.0.1:1"
    url = f"{server}/{key}/v1"
    endpoint.script = lambda _body, request: error(500, f"No route for {request.raw_path}")
    target = {"http": {"url": url}} if kind == "http" else {"model": "m", "base_url": url}
    suite = write_suite(target | {"retries": 0 if reachable else 8}, 2)
    outcomes = [evalcore("run", suite, *more) for more in (["--dry-run"], ["--json"])]
    assert not any(key[:11] in each.stdout + each.stderr for each in outcomes)
    assert key[:11].encode() not in stored_bytes()
    assert b"/***pR5t/v1" in stored_bytes()
    assert all(key in sent.path for sent in endpoint.received)
    assert len(endpoint.received) == (2 if reachable else 0)


def test_a_key_in_the_path_of_a_batch_api(evalcore, endpoint):
    key = f"sk-Zq71{MARK}Xw04LmN9pR5t"
    endpoint.script = lambda _body, request: error(400, f"No route for {request.raw_path}")
    url = f"{endpoint.url.removesuffix('/v1')}/{key}/v1"
    outcome = evalcore("run", write_suite(model(endpoint, base_url=url, batch=True), 2))
    assert "No route for /***pR5t/v1" in outcome.stdout + outcome.stderr
    assert key[:11].encode() not in stored_bytes()


@pytest.mark.parametrize(
    "url",
    [
        "https://a1b2c3d4e5f6a7b8c9d0e1f2/v1",
        "https://x.openai.azure.com/openai/deployments/gpt-4o-mini-2024-07-18/",
        "https://shop.example/customerserviceassistant/${A_LONG_VARIABLE1234567890}/{{ id }}",
    ],
)
def test_an_ordinary_address_is_shown_whole(url):
    assert shown_url(url) == url


def test_a_sample_cannot_name_a_variable_in_the_body(endpoint, monkeypatch):
    monkeypatch.setenv("APP_KEY", KEY)
    endpoint.script = lambda _: {"answer": "a"}
    http = {"url": endpoint.url, "body": {"q": "${APP_KEY} {{ input }}"}}
    library.evaluate(write_suite({"http": http}, [{"input": "${APP_KEY}"}]))
    assert endpoint.requests == [{"q": f"{KEY} ${{APP_KEY}}"}]


def test_a_key_among_the_params(evalcore, endpoint):
    params = {"api_key": KEY, "eos_token": "</s>", "max_tokens": 9}
    endpoint.script = lambda body: error(500, str(body)) if echo(body) == "q0" else echo(body)
    target = model(endpoint, params=params, retries=0)
    assert MARK not in assert_hidden(evalcore, write_suite(target, 2, judge=target)).error[0]
    assert endpoint.requests[0]["api_key"] == KEY
    assert b'"eos_token": "</s>"' in stored_bytes()


@pytest.mark.parametrize("padding", [0, 362])
def test_a_key_in_a_function_s_exception_even_if_cut_short(evalcore, monkeypatch, padding):
    monkeypatch.setenv("SEARCH_API_KEY", KEY)
    Path("app.py").write_text(
        "import os\ndef answer(q):\n"
        f" raise OSError('x' * {padding} + '403 for /?key=' + os.environ['SEARCH_API_KEY'])"
    )
    results = assert_hidden(evalcore, write_suite({"python": "app.py:answer", "retries": 0}, 1))
    assert "?key=***" in results.error[0]


def test_a_key_is_not_in_the_chain_of_an_exception(endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    endpoint.script = lambda _: error(403, f"{KEY} is blocked")
    with pytest.raises(library.InputError) as raised:
        library.evaluate(write_suite(model(endpoint, api_key_env="MY_KEY"), 2))
    assert MARK not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("address", ["http://{}@127.0.0.1:1/v1", "http://127.0.0.1:1/v1?key={}"])
def test_a_key_in_an_endpoint_s_address_is_refused(evalcore, address):
    outcome = evalcore("run", write_suite({"model": "m", "base_url": address.format(MARK)}, 1))
    assert (outcome.status, "base_url" in outcome.stderr) == (2, True)
    assert MARK not in outcome.stderr
