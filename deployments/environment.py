"""Prefect reads its settings when it is imported, so this module must not import it."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from evalcore.settings.project import Project
from evalcore.store import files
from evalcore.store.services import prefect_home
from evalcore.store.store import Store

LOOPBACK = "127.0.0.1"
NO_ANALYTICS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}
_CONSOLE_LEVELS = ("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "PREFECT_INTERNAL_LOGGING_LEVEL")


def prepare_home(project: Project) -> Path:
    """Return the folder of the project's own server, which only its owner can read."""
    Store.open(project).close()  # The store sets up its folder only while that is empty.
    home = prefect_home(project)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / ".gitignore").write_text("*\n")
    return home


def password_file(home: Path) -> Path:
    """Return the file with `USER:PASSWORD` for the server in `home`, written on first use."""
    path = home / "password"
    with FileLock(home / "password.lock"):
        if not path.exists():
            files.write_bytes(str(path), f"evalcore:{secrets.token_urlsafe(24)}\n".encode())
            path.chmod(0o600)
    return path


def own_server_settings(home: Path, api_url: str) -> dict[str, str]:
    """Return the variables that point a client at the project's own server."""
    # A company proxy cannot reach this machine's loopback, and must not see the password.
    bypass = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    bypass = bypass if bypass == "*" else ",".join(filter(None, [bypass, LOOPBACK]))
    return {
        "PREFECT_HOME": str(home),
        "PREFECT_PROFILE": "ephemeral",
        "PREFECT_API_URL": api_url,
        "PREFECT_API_AUTH_STRING": password_file(home).read_text().strip(),
        "EVALCORE_OWN_SERVER": api_url,
        "NO_PROXY": bypass,
        "no_proxy": bypass,
    }


@contextmanager
def client_environment(settings: Mapping[str, str]) -> Iterator[None]:
    """Set the variables for this process and its children, with Prefect's console log off."""
    wanted = {
        **{name: os.environ.get(name, "CRITICAL") for name in _CONSOLE_LEVELS},
        **NO_ANALYTICS,
        **settings,
    }
    before = {name: os.environ.get(name) for name in wanted}
    os.environ.update(wanted)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
