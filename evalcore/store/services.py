"""How other commands find the services of a running `evalcore up`."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from evalcore.errors import InputError
from evalcore.settings.project import Project
from evalcore.store import files


@dataclass(frozen=True)
class Services:
    api_url: str
    ui_url: str
    own_server: bool
    """False if `up` was given the team's server in PREFECT_API_URL."""
    web_url: str | None


def prefect_home(project: Project) -> Path:
    """Return the folder of the project's own Prefect server: local, even if the store is not."""
    root = os.environ.get("EVALCORE_STORE", "")
    local = Path(root).expanduser() if root and not files.is_remote(root) else None
    return (local or project.folder / ".evalcore").resolve() / "prefect"


def _record(project: Project) -> Path:
    return prefect_home(project) / "services.json"


def _lock(project: Project) -> FileLock:
    return FileLock(prefect_home(project) / "up.lock", thread_local=False)


@contextmanager
def sole_supervisor(project: Project) -> Iterator[None]:
    """Be the project's one `evalcore up`, until the block or the process ends."""
    with ExitStack() as stack:
        try:
            # Not at once: a command that looks for `up` holds the lock for an instant.
            stack.enter_context(_lock(project).acquire(timeout=1))
        except Timeout:
            raise InputError(f"`evalcore up` is already running for {project.folder}.") from None
        _record(project).unlink(missing_ok=True)
        stack.callback(_record(project).unlink, missing_ok=True)
        yield


def advertise(project: Project, services: Services) -> None:
    files.write_bytes(str(_record(project)), json.dumps(asdict(services)).encode())


def running_services(project: Project) -> Services | None:
    """Return the addresses of the project's `evalcore up`, or None if it is not running."""
    try:
        services = Services(**json.loads(_record(project).read_bytes()))
    except FileNotFoundError:
        return None
    try:
        with _lock(project).acquire(blocking=False):
            return None  # The record outlived a killed process.
    except Timeout:
        return services


def web_link(project: Project, path: str) -> str | None:
    """Return the address of a page of the web application, such as `/runs/ID`, if it has one."""
    base = project.settings.public_url
    if not base and (services := running_services(project)):
        base = services.web_url
    return base.rstrip("/") + path if base else None
