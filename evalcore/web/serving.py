"""Serves the web application from a thread of this process."""

import ipaddress
import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from urllib.parse import urlsplit

import uvicorn

from evalcore.errors import IncompleteError, InputError
from evalcore.settings.project import Project
from evalcore.store.store import Store
from evalcore.web.app import SECURITY_HEADERS, create_app
from evalcore.web.links import DEFAULT_PORT, LOOPBACK, remember_address, sign_in_link, site_url
from evalcore.web.tokens import renew_startup_token

logger = logging.getLogger(__name__)
_IMPORTED_ON_FIRST_USE = ("pandas", "pygal", "scipy.special")
"""Loaded before the first request, or some page would be held up by each."""


@dataclass(frozen=True)
class Served:
    url: str
    """Where it listens. The owner's link has `public_url` instead, if that is set."""
    owner_link: str
    thread: threading.Thread


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}.") from None
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket, host: str, public_url: str) -> str:
    bound, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(bound)
    if not address.is_loopback and not public_url.startswith("https:"):
        logger.warning(
            "Tokens and answers cross the network unencrypted. Put a TLS proxy in front, "
            "and set `public_url` in evalcore.yaml to its address."
        )
    name = socket.gethostname() if address.is_unspecified else host
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


@contextmanager
def serving(project: Project, host: str = LOOPBACK, port: int = DEFAULT_PORT) -> Iterator[Served]:
    """Serve until the block ends, leaving signals to the caller. Port 0 takes any free one."""
    public_url = project.settings.public_url or ""
    if urlsplit(public_url).path.strip("/"):
        raise InputError(
            f"public_url {public_url} has a path. Give the web application a host or port of its "
            "own, such as https://evals.example.com."
        )
    with _listen(host, port) as listener, Store.open(project) as store:
        url = _address(listener, host, public_url)
        for package in _IMPORTED_ON_FIRST_USE:
            import_module(package)
        config = uvicorn.Config(
            create_app(project, store),
            headers=list(SECURITY_HEADERS.items()),
            server_header=False,
            access_log=False,
            log_config=None,
            ws="none",
            lifespan="on",
            timeout_graceful_shutdown=5,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise IncompleteError("The web application did not start.")
                time.sleep(0.005)
            remember_address(store, url)
            link = sign_in_link(site_url(project, store), renew_startup_token(store))
            yield Served(url, link, thread)
        finally:
            server.should_exit = True
            thread.join()
