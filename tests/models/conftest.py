import pytest

from evalcore.models.gateway import Gateway
from evalcore.settings.endpoint import Endpoint


@pytest.fixture
def gateway():
    with Gateway() as opened:
        yield opened


@pytest.fixture
def ask(gateway, endpoint):
    """Send texts to the scripted endpoint, and return the replies."""

    def send(*texts, cache=None, **settings):
        client = gateway.client(Endpoint(**{"model": "m", "base_url": endpoint.url} | settings))
        requests = [{"messages": [{"role": "user", "content": text}]} for text in texts or ["hi"]]
        return client.chat(requests, cache=cache)

    return send
