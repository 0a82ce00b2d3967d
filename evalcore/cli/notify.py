"""evalcore notify"""

import sys

import click

from evalcore.cli.output import note, open_project
from evalcore.errors import InputError


@click.command("notify")
def command() -> None:
    """Send a test message to every channel, and then any messages that wait."""
    from evalcore.notify.channels import NOTIFY_VARIABLE, channels
    from evalcore.notify.outbox import deliver
    from evalcore.notify.web_calls import DeliveryError

    statuses = []
    with open_project() as (project, store):
        if not (found := channels(project)):
            raise InputError(
                f"Name a channel with `notify:` in evalcore.yaml or {NOTIFY_VARIABLE}."
            )
        for channel in found:
            try:
                channel.sender()("evalcore: test", "This channel works.")
            except (InputError, DeliveryError) as error:
                statuses.append(2 if isinstance(error, InputError) else 3)
                click.echo(f"{channel.label}: failed: {error}")
            else:
                click.echo(f"{channel.label}: sent")
        if delivered := deliver(store, project):
            note(f"Also sent what was waiting: {delivered}.")
    sys.exit(min(statuses, default=0))
