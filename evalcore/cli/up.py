"""evalcore up"""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from evalcore.cli.engine import use_server
from evalcore.cli.output import note, open_project
from evalcore.errors import IncompleteError

if TYPE_CHECKING:
    from pathlib import Path

PORT = click.IntRange(0, 65535)


@click.command("up")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The web application's address. The Prefect server stays on loopback.",
)
@click.option("--port", type=PORT, help="The web application's port. Default: 4280, or a free one.")
@click.option(
    "--prefect-port", type=PORT, help="The Prefect server's port. Default: 4200, or a free one."
)
def command(host: str, port: int | None, prefect_port: int | None) -> None:
    """Run the project's schedules, watch its prompts and serve its pages, until Ctrl-C.

    Starts a Prefect server on loopback, unless PREFECT_API_URL names your own.
    """
    from evalcore.deployments.environment import password_file, prepare_home
    from evalcore.deployments.server import DEFAULT_PORT, choose_port, local_server
    from evalcore.store.services import Services, advertise, sole_supervisor
    from evalcore.web import links
    from evalcore.web.serving import serving

    stop = threading.Event()
    with open_project() as (project, store), ExitStack() as stack:
        home = prepare_home(project)
        stack.enter_context(sole_supervisor(project))
        stack.enter_context(_stopping_on_signals(stop))
        # First up and last down, because the live application sends its events here.
        port = choose_port(port, preferred=links.DEFAULT_PORT, host=host)
        web = stack.enter_context(serving(project, host, port))
        server = None
        if not os.environ.get("PREFECT_API_URL"):
            prefect_port = choose_port(prefect_port, preferred=DEFAULT_PORT)
            note("Starting the Prefect server.")
            server = stack.enter_context(local_server(home, prefect_port))
        stack.enter_context(use_server(server.settings if server else {}, server))
        if stop.is_set():
            return

        from evalcore.deployments.connection import server_faults_explained
        from evalcore.deployments.supervisor import Supervisor
        from evalcore.tasks.flow_runs import api_url, ui_url

        def check_alive() -> None:
            if server:
                server.check_alive()
            if not web.thread.is_alive():
                raise IncompleteError("The web application stopped.")

        stack.enter_context(server_faults_explained())
        advertise(project, Services(api_url(), ui_url(), server is not None, web.url))
        supervisor = Supervisor(project, store)
        stack.enter_context(supervisor.running(stop))
        if supervisor.pool:
            note(f"The deployments stay on the work pool '{supervisor.pool}'.")
        click.echo(f"Web application: {web.owner_link}")
        click.echo(f"Prefect: {ui_url()}" + (_login(password_file(home)) if server else ""))
        click.echo("Ready. Ctrl-C stops.")
        supervisor.watch(stop, check_alive)
        note("Stopping.")


def _login(file: "Path") -> str:
    """Show the password to a person, and keep it out of a service's log."""
    if sys.stdout.isatty():
        return f"  (log in with {file.read_text().strip()})"
    return f"  (log in with the line in {file})"


@contextmanager
def _stopping_on_signals(stop: threading.Event) -> Iterator[None]:
    """The first signal asks for an orderly stop, and a second one insists."""

    def handle(_number: int, _frame: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        # From another thread, because this one may be holding the event's lock.
        threading.Thread(target=stop.set).start()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
