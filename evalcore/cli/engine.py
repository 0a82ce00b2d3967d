"""Deciding whether a command runs as a Prefect flow or in this process."""

import gc
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from evalcore.cli.output import note
from evalcore.errors import EvalcoreError

if TYPE_CHECKING:
    from evalcore.deployments.server import LocalServer
    from evalcore.settings.project import Project

engine_option = click.option(
    "--prefect/--no-prefect",
    "engine",
    default=None,
    help="Run as a Prefect flow, on a temporary server if need be, or in this process. "
    "Default: a flow if PREFECT_API_URL is set or `evalcore up` is running.",
)


@contextmanager
def choose_engine(project: "Project", choice: bool | None) -> Iterator[bool]:
    """Say which engine runs the command, and yield whether it is Prefect.

    Import flows only inside the block: Prefect reads its settings when it is imported.
    """
    with ExitStack() as stack:
        as_flow = choice is not False and _reach_server(stack, project, start=choice is True)
        if not as_flow:
            note("Running in this process, without Prefect.")
        yield as_flow


@contextmanager
def use_server(
    settings: Mapping[str, str], starting: "LocalServer | None" = None
) -> Iterator[None]:
    """Make this process a client of the server that `settings`, or else the environment, names."""
    from evalcore.deployments.environment import client_environment

    with client_environment(settings):
        collecting = gc.isenabled()
        gc.disable()  # Collections during this large import find nothing and slow it down.
        try:
            from evalcore.deployments.connection import connected
        finally:
            gc.freeze()
            if collecting:
                gc.enable()
        if starting:
            starting.wait_until_ready()
        with connected():
            yield


def _reach_server(stack: ExitStack, project: "Project", *, start: bool) -> bool:
    from evalcore.store.services import prefect_home, running_services

    if os.environ.get("PREFECT_API_URL"):
        try:
            stack.enter_context(use_server({}))
        except EvalcoreError as error:
            raise type(error)(f"{error} To run without it, pass --no-prefect.") from None
        note("Running as a Prefect flow on the server in PREFECT_API_URL.")
        return True
    if services := running_services(project):
        from evalcore.deployments.environment import own_server_settings

        settings = {"PREFECT_API_URL": services.api_url}
        if services.own_server:
            settings = own_server_settings(prefect_home(project), services.api_url)
        try:
            stack.enter_context(use_server(settings))
        except EvalcoreError as error:
            note(str(error))
        else:
            note(f"Running as a Prefect flow on the server of `evalcore up`, {services.ui_url}.")
            return True
    if start:
        stack.enter_context(_temporary_server(project))
    return start


@contextmanager
def _temporary_server(project: "Project") -> Iterator[None]:
    from evalcore.deployments.environment import prepare_home
    from evalcore.deployments.server import choose_port, local_server

    note("Running as a Prefect flow on a temporary server. `evalcore up` shows the run later.")
    with (
        local_server(prepare_home(project), choose_port(None), temporary=True) as server,
        use_server(server.settings, server),
    ):
        from evalcore.deployments.connection import wait_until_recorded

        try:
            yield
        finally:
            if server.process.poll() is None:
                wait_until_recorded()
