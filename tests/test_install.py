"""Installing as a user does: in a clean environment, outside the checkout."""

import json
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

import httpx
import pytest

from tests.support.up import Process

pytestmark = [pytest.mark.install, pytest.mark.timeout(1800)]
ROOT = Path(__file__).resolve().parents[1]
MAPPED = ("tasks", "flows", "deployments")


def call(*command, status=0):
    # PREFECT_* is this process's own set-up; a user has none of it.
    done = subprocess.run(command, capture_output=True, text=True, env=clean(), check=False)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def clean():
    ours = ("PREFECT_", "PYTHONPATH")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A git repository of the working tree, so that uncommitted changes are tried too."""
    copy = tmp_path_factory.mktemp("checkout")
    listed = call("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in filter(lambda name: (ROOT / name).is_file(), listed.stdout.split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        call(*git, *step)
    return copy


def install(requirement):
    venv.create("environment", with_pip=True)
    programs = Path("environment/bin").resolve()
    pinned = ["--constraint", ROOT / "constraints.txt", "--no-compile", "--quiet"]
    call(programs / "python", "-m", "pip", "install", *pinned, requirement)
    return programs / "evalcore"


def start_project(evalcore):
    call(evalcore, "init", "shop")
    os.chdir("shop")
    for name in MAPPED:  # A user's own modules of these names must not get in the way.
        Path(f"{name}.py").write_text("raise RuntimeError('the wrong module was imported')\n")


def test_a_wheel_without_extras(checkout):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "wheels", checkout)
    (wheel,) = Path("wheels").resolve().iterdir()
    evalcore = install(wheel)
    (package,) = Path("environment").resolve().glob("lib/*/site-packages/evalcore")
    for name in call("git", "-C", checkout, "ls-files", "evalcore", *MAPPED).stdout.split():
        assert (package / name.removeprefix("evalcore/")).is_file(), f"{name} is not in the wheel"

    start_project(evalcore)
    assert json.loads(call(evalcore, "run", "recorded", "--json").stdout)["verdict"] == "passed"
    assert "as a Prefect flow" in call(evalcore, "run", "app", "--prefect").stderr
    assert "[local]" in call(evalcore, "run", "support", status=2).stderr

    with Process([evalcore, "up", "--port=0", "--prefect-port=0"], "up.log", clean()) as up:
        up.wait_for_output("Ready")
        link = httpx.URL(up.wait_for_output(r"Web application: (\S+)")[1])
        owner = {"Authorization": f"Bearer {link.fragment.removeprefix('token=')}"}
        with httpx.Client(base_url=link.join("/"), headers=owner, trust_env=False) as web:
            assert "recorded" in web.get("/").text
            for path in ("/runs", "/reviews", "/monitors", "/experiments", "/feedback"):
                assert web.get(path).status_code == 200, path
        with Path("app.py").open("a") as application:
            application.write("# An edit, which starts a run in a process of its own.\n")
        up.wait_for_output(r"app after a change: Run \S+: passed")
        assert up.signal_group(signal.SIGINT) == 0


def test_a_git_url_with_extras(checkout, postgres_server, monkeypatch):
    evalcore = install(f"evalcore-pipeline[local,postgres] @ git+file://localhost{checkout}")
    monkeypatch.setenv("EVALCORE_DATABASE_URL", postgres_server.new_database())
    start_project(evalcore)
    summary = json.loads(call(evalcore, "run", "support", "--limit=3", "--json").stdout)
    assert summary["scores"]["accuracy"]["n"] == 3
