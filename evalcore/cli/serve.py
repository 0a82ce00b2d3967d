"""evalcore serve"""

import gc
import signal
import sys

import click

from evalcore.cli.output import note
from evalcore.errors import IncompleteError


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), help="4280 unless given; 0 takes any.")
def command(host: str, port: int | None) -> None:
    """Start the web application alone, and print the owner's link."""
    from evalcore.settings.project import find_project
    from evalcore.web.links import DEFAULT_PORT
    from evalcore.web.serving import serving

    project = find_project()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with serving(project, host, DEFAULT_PORT if port is None else port) as served:
        gc.freeze()  # Else a page now and then waits 0.1 s for a pass over all that was imported.
        note(f"Serving {project.folder} at {served.url}. Ctrl+C stops it. Sign in with this link:")
        click.echo(served.owner_link)
        try:
            while served.thread.is_alive():
                served.thread.join(1)  # Without a timeout, Windows would not deliver Ctrl+C.
        except KeyboardInterrupt:
            return
    raise IncompleteError("The web application stopped.")
