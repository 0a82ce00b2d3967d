"""Starting and stopping the project's own Prefect server."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from evalcore.deployments.environment import LOOPBACK, NO_ANALYTICS, own_server_settings
from evalcore.errors import IncompleteError, InputError
from evalcore.runs.flow_links import FLOW_RUNS_KEPT

DEFAULT_PORT = 4200
START_SECONDS = 300
STOP_SECONDS = 15
MAX_LOG_BYTES = 5_000_000


@dataclass(frozen=True)
class LocalServer:
    url: str
    settings: dict[str, str]
    """The environment variables that its clients need, the password among them."""
    process: subprocess.Popen[bytes]
    log: Path
    port: int
    starting: BaseFileLock

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            raise IncompleteError(f"The Prefect server stopped. Its log is {self.log}.")

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            self.check_alive()
            with socket.socket() as probe:  # It binds the port only when it is ready.
                if probe.connect_ex((LOOPBACK, self.port)) == 0:
                    self.starting.release()
                    return
            time.sleep(0.05)
        raise IncompleteError(f"The Prefect server did not start in time. Its log is {self.log}.")


def choose_port(wanted: int | None, *, preferred: int = 0, host: str = LOOPBACK) -> int:
    """Return `wanted`, which must be free; without one, `preferred` if it is free, else any."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = (host, preferred if wanted is None else wanted)
        with socket.create_server(address, family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        if wanted is None and preferred:
            return choose_port(None, host=host)
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(f"Cannot listen on {host}, port {address[1]}: {cause}.") from None


def _inherited() -> dict[str, str]:
    """Leave out the database of another Prefect server, which this one would migrate and use."""
    foreign = re.compile(r"PREFECT_\w*DATABASE", re.IGNORECASE)
    return {name: value for name, value in os.environ.items() if not foreign.match(name)}


def _server_settings(home: Path, url: str, password: str, *, temporary: bool) -> dict[str, str]:
    return NO_ANALYTICS | {
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": url,
        "PREFECT_SERVER_UI_API_URL": "/api",  # Relative, so that a tunnel or `localhost` works.
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),  # site-packages may be read-only.
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": str(not temporary),
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
        # Otherwise every hourly flow run stays for good, with its logs and artifacts.
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": f"P{FLOW_RUNS_KEPT.days}D",
        # One transaction for each event makes SQLite refuse the client, which then waits 2 s.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "100",
        # Whole seconds: Prefect rounds this down, and at 0 the idle server takes a whole core.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    }


@contextmanager
def local_server(home: Path, port: int, *, temporary: bool = False) -> Iterator[LocalServer]:
    """Start a server on loopback, behind a password. A temporary one has no UI and no scheduler.

    The block begins at once, so that the client can do its own imports before `wait_until_ready`.
    """
    url = f"http://{LOOPBACK}:{port}"
    settings = own_server_settings(home, f"{url}/api")
    password = settings["PREFECT_API_AUTH_STRING"]
    log = home / "server.log"
    # -P keeps a user's own modules, such as a `prefect.py`, off the server's path.
    command = [sys.executable, "-P", "-m", "evalcore.deployments.server_process", str(port)]
    with log.open("wb" if log.exists() and log.stat().st_size > MAX_LOG_BYTES else "ab") as output:
        starting = FileLock(home / "start.lock")  # Two first starts would race in the migrations.
        starting.acquire()
        process = subprocess.Popen(
            [*command, "temporary" if temporary else "lasting"],
            env={**_inherited(), **settings}
            | _server_settings(home, url, password, temporary=temporary),
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,  # After Ctrl-C it still has to record how the runs ended.
        )
    try:
        yield LocalServer(url, settings, process, log, port, starting)
    finally:
        _stop(process)
        starting.release()


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        process.communicate(timeout=STOP_SECONDS)  # Closing its input asks it to stop.
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
