import pytest

from evalcore.models.gateway import Gateway
from evalcore.store.cache import Cache
from evalcore.store.store import Store
from tests.support.scoring import Scoring


@pytest.fixture(scope="module")
def scoring(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("store")) as store, Gateway() as gateway:
        yield Scoring(gateway, Cache(store))
