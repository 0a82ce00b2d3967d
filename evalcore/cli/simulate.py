"""evalcore simulate"""

import io
import json
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import click

from evalcore.cli.engine import choose_engine
from evalcore.cli.init import print_commands
from evalcore.errors import IncompleteError


@click.command("simulate")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
@click.option(
    "--prefect/--no-prefect",
    "as_flows",
    default=True,
    help="Without Prefect it is quicker, and the Prefect UI stays empty.",
)
def command(folder: Path, as_flows: bool) -> None:
    """Fill an example project with simulated history, so that every page has something to show.

    DIR is a new folder, or one that `evalcore init` wrote and that has no data of yours.
    """
    from evalcore.settings.project import find_project
    from evalcore.simulation import guard
    from evalcore.simulation.history import History
    from evalcore.store.services import sole_supervisor
    from evalcore.store.simulated import mark_simulated
    from evalcore.store.store import Store

    guard.require_own_services()
    guard.require_example(folder.resolve())
    project = find_project(folder)
    with ExitStack() as stack:
        store = stack.enter_context(Store.open(project))
        guard.require_no_real_data(store, project.folder)
        stack.enter_context(sole_supervisor(project))  # `up` would run each edit that is made here.
        stack.enter_context(choose_engine(project, as_flows))
        stack.enter_context(chdir(project.folder))
        mark_simulated(store)
        for line in History(project, store, _evalcore).play():
            click.echo(line)
    click.echo("\nTo see it in the web application and in Prefect:\n")
    print_commands(folder, "evalcore up")


def _evalcore(*arguments: str) -> Any:
    """Run a command in this process, and return its JSON. A failed gate is part of the story."""
    root = click.get_current_context().find_root().command
    printed, said = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    try:
        with redirect_stdout(printed), redirect_stderr(said):
            root.main([*arguments, "--json"], standalone_mode=False)
    except SystemExit as ending:
        if ending.code == 130:
            raise KeyboardInterrupt from None
        if ending.code not in (0, 1):
            raise IncompleteError(f"`evalcore {arguments[0]}` failed:\n{said.getvalue()}") from None
    printed.seek(0)
    return json.load(printed)
