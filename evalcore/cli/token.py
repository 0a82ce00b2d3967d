"""evalcore token"""

from typing import TYPE_CHECKING

import click

from evalcore.cli.output import json_option, note, open_project, print_json
from evalcore.errors import InputError

if TYPE_CHECKING:
    from evalcore.web.tokens import Role

_role_argument = click.argument("role", type=click.Choice(["owner", "rater", "application"]))


@click.group("token")
def command() -> None:
    """Create, list or revoke access tokens.

    An owner sees everything, a rater only their queue, and an application can only send data.
    """


@command.command("create")
@_role_argument
@click.argument("name", default="default")
@json_option
def create(role: "Role", name: str, as_json: bool) -> None:
    """Print a new token, as a link if it is for a person. It cannot be shown again."""
    from evalcore.review.raters import save_rater
    from evalcore.web.links import sign_in_link, site_url
    from evalcore.web.tokens import create_token

    with open_project() as (project, store):
        name = save_rater(store, name).name if role == "rater" else name
        secret = create_token(store, role, name)
        if secret is None:
            raise InputError(
                f"The {role} token '{name}' exists. Choose another name, or end it first with "
                "`evalcore token revoke`."
            )
        url = site_url(project, store)
    link = None if role == "application" else sign_in_link(url, secret)
    if as_json:
        print_json({"role": role, "name": name, "token": secret, "link": link, "url": url})
        return
    note(f"The {role} token '{name}' is shown only now:")
    click.echo(link or secret)


@command.command("list")
@json_option
def list_command(as_json: bool) -> None:
    """List the tokens that are in force."""
    from evalcore.reports import numbers, terminal
    from evalcore.web.tokens import list_tokens

    with open_project() as (project, store):
        tokens = list_tokens(store)
    if as_json:
        print_json([{"role": t.role, "name": t.name, "created": t.created} for t in tokens])
    elif tokens:
        rows = [(t.role, t.name, numbers.moment(t.created, project.zone)) for t in tokens]
        terminal.console().print(terminal.table(["Role", "Name", "Created"], rows))
    else:
        note("There are no tokens. `evalcore token create` makes one.")


@command.command("revoke")
@_role_argument
@click.argument("name", default="default")
def revoke(role: "Role", name: str) -> None:
    """End a token at once, and sign out the browsers that used it."""
    from evalcore.web.tokens import revoke_token

    with open_project() as (_, store):
        revoke_token(store, role, name)
    note(f"Revoked the {role} token '{name}'.")
