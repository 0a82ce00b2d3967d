import pytest

from tests.support.up import Shop
from tests.support.webhook import Webhook


@pytest.fixture
def shop(endpoint):
    with Webhook() as hook:
        yield Shop(endpoint, hook)


@pytest.fixture
def prefect(prefect, tmp_path):
    """The shared server, which the next test finds without this one's deployments."""
    yield prefect
    prefect.delete_deployments(tmp_path)
