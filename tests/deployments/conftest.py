import pytest

from tests.support.up import Shop
from tests.support.webhook import Webhook


@pytest.fixture
def shop(endpoint):
    with Webhook() as hook:
        yield Shop(endpoint, hook)
