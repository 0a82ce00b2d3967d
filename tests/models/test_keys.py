import pytest

from evalcore.errors import InputError


@pytest.fixture(autouse=True)
def openai_environment(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private\nAuthorization: Bearer private")


def test_openai_s_credentials_never_follow_a_suite_s_own_address(endpoint, ask):
    ask()
    assert "private" not in str(endpoint.received[0].headers)
    assert "sk-openai" not in str(endpoint.received[0].headers)


def test_they_do_go_to_openai_base_url(endpoint, ask, monkeypatch):
    monkeypatch.delenv("OPENAI_CUSTOM_HEADERS")
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url + "/")
    ask(base_url=None)
    headers = endpoint.received[0].headers
    assert (headers["authorization"], headers["openai-organization"]) == (
        "Bearer sk-openai",
        "org-private",
    )
    assert endpoint.received[0].path == "/v1/chat/completions"


def test_a_named_key_goes_to_the_named_address(endpoint, ask, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", " sk-other\n")
    ask(api_key_env="OTHER_KEY")
    assert endpoint.received[0].headers["authorization"] == "Bearer sk-other"


def test_another_vendor_s_key_needs_an_address(monkeypatch):
    from evalcore.settings.endpoint import Endpoint

    monkeypatch.setenv("OTHER_KEY", "sk-other")
    with pytest.raises(InputError, match="needs a `base_url`"):
        Endpoint(model="m", api_key_env="OTHER_KEY").key()


def test_a_missing_key_is_named_before_any_call(endpoint, ask):
    with pytest.raises(InputError, match="NO_SUCH_KEY is not set"):
        ask(api_key_env="NO_SUCH_KEY")
    assert not endpoint.requests


def test_azure(endpoint, ask, monkeypatch):
    monkeypatch.setenv("AZURE_KEY", "azure-secret")
    ask(base_url=endpoint.origin, model="my-gpt", api_version="2024-10-21", api_key_env="AZURE_KEY")
    [sent] = endpoint.received
    assert sent.path == "/openai/deployments/my-gpt/chat/completions"
    assert (sent.query, sent.headers["api-key"]) == ({"api-version": "2024-10-21"}, "azure-secret")
    assert "private" not in str(sent.headers)


def test_only_what_the_user_set_is_sent(endpoint, ask):
    ask("hi", params={"enable_thinking": False})
    assert endpoint.requests == [
        {"model": "m", "messages": [{"role": "user", "content": "hi"}], "enable_thinking": False}
    ]
