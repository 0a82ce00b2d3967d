"""evalcore backup"""

from pathlib import Path

import click

from evalcore.cli.output import json_option, open_project, print_json


@click.command("backup")
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--restore", is_flag=True, help="Copy FOLDER into this project's empty store.")
@json_option
def command(folder: Path, restore: bool, as_json: bool) -> None:
    """Copy the store, even while it is in use, to FOLDER. The copy is itself a store."""
    from evalcore.store.copying import back_up, restore_backup

    with open_project() as (_, store):
        count = (restore_backup if restore else back_up)(store, folder)
    source, destination = (folder, store.root) if restore else (store.root, folder)
    if as_json:
        print_json({"from": source, "to": destination, "files": count})
    else:
        click.echo(f"Copied the database and {count:,} files from {source} to {destination}.")
