"""`evalcore up` as a process, and a project whose model and webhook the test controls."""

import asyncio
import json
import os
import re
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from sqlalchemy import func, select

from evalcore.settings.project import find_project
from evalcore.store.schema.runs import answers
from evalcore.store.store import Store
from tests.support.command import EVALCORE
from tests.support.endpoint import echo
from tests.support.prefect_server import PrefectApi, wait_for
from tests.support.suites import model, write_samples

SAMPLES = 20
GOOD, CARELESS, STUCK = "Repeat the question.", "Say anything.", "Take your time."

needs_proc = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs /proc")


class Process:
    """A command in a process group of its own, as under a terminal, with its output in a file."""

    def __init__(self, command, log, environment=None):
        self.log = Path(log).resolve()
        with self.log.open("wb") as output:
            self.process = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    @property
    def output(self):
        return self.log.read_text()

    @property
    def first_child(self):
        """The id of the Prefect server, if the command has started one."""
        pid = self.process.pid
        return int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])

    def wait_for_output(self, pattern, seconds=120):
        def found():
            assert self.process.poll() is None, self.output
            return re.search(pattern, self.output)

        return wait_for(found, seconds)

    def signal_group(self, number):
        """Signal the command and the runs that it started, and return its exit status."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)
        return self.process.wait(90)

    def __enter__(self):
        return self

    def __exit__(self, *_exception):
        self.signal_group(signal.SIGKILL)
        print(self.output)


@contextmanager
def up():
    """Yield `evalcore up` once it is ready, with `web_link` and, for its own server, `prefect`."""
    with Process([*EVALCORE, "up", "--port=0", "--prefect-port=0"], "up.log") as running:
        running.wait_for_output("Ready")
        running.web_link = running.wait_for_output(r"Web application: (\S+)")[1]
        running.ui_url = running.wait_for_output(r"Prefect: (\S+)")[1]
        if login := re.search(r"the line in (.+)\)", running.output):
            password = Path(login[1]).read_text().strip()
            running.prefect = PrefectApi(f"{running.ui_url}/api", password)
        yield running


class Shop:
    """A project in the working folder. Its model obeys the prompts above."""

    def __init__(self, endpoint, hook):
        self.endpoint, self.hook = endpoint, hook
        self.folder = Path.cwd().resolve()
        self.prompt = Path("prompt.md")
        self.unstuck = threading.Event()
        endpoint.script = self._answer
        self.prompt.write_text(GOOD)
        write_samples(SAMPLES)
        Path("suites").mkdir()
        self.configure()

    def configure(self, **settings):
        Path("evalcore.yaml").write_text(json.dumps({"notify": f"{self.hook.url}/chat"} | settings))

    def write_suite(self, name, *, target=None, **settings):
        target = model(self.endpoint, system_file="../prompt.md", **target or {})
        suite = {"dataset": "../samples.jsonl", "target": target, "scorers": ["exact_match"]}
        Path("suites", f"{name}.yaml").write_text(json.dumps(suite | settings, indent=1))

    def asked(self, prompt):
        """Return the questions that came with this prompt."""
        bodies = self.endpoint.requests
        return [echo(body) for body in bodies if body["messages"][0]["content"] == prompt]

    def saved_answers(self):
        """Count the answers that unfinished runs have in the journal."""
        with Store.open(find_project()) as store, store.read() as connection:
            return connection.scalar(select(func.count()).select_from(answers))

    @property
    def titles(self):
        return [message["title"] for message in self.hook.messages]

    async def _answer(self, body):
        prompt = body["messages"][0]["content"]
        while prompt == STUCK and echo(body) == "q19" and not self.unstuck.is_set():
            await asyncio.sleep(0.1)
        return "Whatever." if prompt == CARELESS else echo(body)
