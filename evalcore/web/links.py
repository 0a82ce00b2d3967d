"""The web application's address, and the links that sign people in."""

from collections.abc import Collection

from evalcore.review.raters import list_raters
from evalcore.settings.project import Project
from evalcore.store import files
from evalcore.store.store import Store
from evalcore.web.tokens import create_token

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 4280
_LAST_ADDRESS = "web-address.txt"


def remember_address(store: Store, url: str) -> None:
    files.write_bytes(store.location(_LAST_ADDRESS), url.encode())


def site_url(project: Project, store: Store) -> str:
    """Return `public_url`, else where the application last listened, else where it would."""
    if project.settings.public_url:
        return project.settings.public_url.rstrip("/")
    if files.exists(store.location(_LAST_ADDRESS)):
        return files.read_bytes(store.location(_LAST_ADDRESS)).decode()
    return f"http://{LOOPBACK}:{DEFAULT_PORT}"


def sign_in_link(url: str, secret: str) -> str:
    # Browsers send a fragment to no server, so the token reaches no access log and no Referer.
    return f"{url}/login#token={secret}"


def invite_links(
    project: Project, store: Store, rater_ids: Collection[int], *, renew: bool = False
) -> dict[str, str | None]:
    """Return a link for each rater by name; None for one who has a link and is to keep it."""
    url, links = site_url(project, store), {}
    for rater in list_raters(store):
        if rater.id in rater_ids:
            secret = create_token(store, "rater", rater.name, replace=renew)
            links[rater.name] = secret and sign_in_link(url, secret)
    return links
