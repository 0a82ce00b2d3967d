"""evalcore init"""

import shlex
from dataclasses import asdict
from pathlib import Path

import click

from evalcore.cli.output import json_option, print_json


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
@json_option
def command(folder: Path, as_json: bool) -> None:
    """Write a working example project into DIR, or here. No file of yours is overwritten."""
    from evalcore.api.example import write_example

    written = write_example(folder)
    if as_json:
        print_json({"folder": folder.resolve()} | asdict(written))
        return
    for name in written.created:
        click.echo(f"  created {name}")
    for name in written.kept:
        click.echo(f"  kept    {name} (already there)")
    click.echo("\nThe example is a shop's customer support. Its samples are model-written.")
    click.echo("README.md describes it. This needs no model and no key:\n")
    print_commands(folder, "evalcore run suites/recorded.yaml")
    click.echo("\n`evalcore simulate` fills the example with history, for `evalcore up` to show.")


def print_commands(folder: Path, line: str) -> None:
    """Show how to run a command in a project that may lie elsewhere."""
    if folder.resolve() != Path.cwd():
        click.echo(f"  cd {shlex.quote(str(folder))}")
    click.echo(f"  {line}")
