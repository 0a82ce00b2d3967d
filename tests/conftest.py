import os
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from evalcore.settings.project import find_project
from evalcore.store.store import Store
from tests.support.command import run_evalcore
from tests.support.endpoint import Endpoint
from tests.support.postgres import PostgresServer

pytest_plugins = ["tests.support.browser", "tests.support.prefect_server", "tests.support.site"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever of our modules are imported, so that a seed would
# give other examples after other tests. It has no setting for this.
assert providers._get_local_constants
providers._get_local_constants = providers.Constants


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep tests that share a server or loaded models in one process."""
    for item in items:
        for mark in ("prefect", "local_models"):
            if item.get_closest_marker(mark):
                item.add_marker(pytest.mark.xdist_group(mark))
                break


def pytest_configure():
    """Keep the developer's keys, store and server from every test and fixture."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "EVALCORE_")) or name in ("CI", "PREFECT_API_URL"):
            del os.environ[name]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def project(tmp_path):
    return find_project(tmp_path)


@pytest.fixture
def store(project):
    with Store.open(project) as opened:
        yield opened


@pytest.fixture(scope="session")
def postgres_server():
    with PostgresServer() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def any_store(request, project, monkeypatch):
    """The project's store, once on each database."""
    if request.param == "postgres":
        server = request.getfixturevalue("postgres_server")
        monkeypatch.setenv("EVALCORE_DATABASE_URL", server.new_database())
    with Store.open(project) as opened:
        yield opened


@pytest.fixture
def endpoint():
    """A scripted model endpoint that echoes until its `script` is replaced."""
    with Endpoint() as server:
        yield server


@pytest.fixture
def evalcore():
    """Run the command in this process: evalcore("run", "suite.yaml", "--json").json"""
    return run_evalcore


@pytest.fixture(scope="session")
def public_data():
    """The folder of public datasets named by PUBLIC_DATA. Tests that need it skip without it."""
    folder = os.environ.get("PUBLIC_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PUBLIC_DATA does not name a folder")
    return Path(folder)
