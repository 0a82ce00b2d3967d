"""The web application, really served on loopback."""

import html
import re
import subprocess
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from evalcore.settings.project import find_project
from evalcore.store.store import Store
from tests.support.command import EVALCORE


class RunningSite:
    def __init__(self, project, owner_link, stack):
        self.project = project
        self.owner_link = owner_link
        self.url, self.owner_token = re.fullmatch(r"(.*)/login#token=(.*)", owner_link).groups()
        self._stack = stack
        self._tokens = {}

    def token(self, role, name="test"):
        from evalcore.review.raters import save_rater
        from evalcore.web.tokens import create_token

        if (role, name) not in self._tokens:
            with Store.open(self.project) as store:
                if role == "rater":
                    save_rater(store, name)
                self._tokens[role, name] = create_token(store, role, name, replace=True)
        return self._tokens[role, name]

    def link(self, role, name="test"):
        return f"{self.url}/login#token={self.token(role, name)}"

    def client(self, role=None, name="test"):
        """Return an HTTP client with a token of this role, or with none."""
        headers = {"Authorization": f"Bearer {self.token(role, name)}"} if role else {}
        # Loading certificates takes longer than most tests, and loopback needs none.
        options = {"follow_redirects": True, "verify": False, "trust_env": False, "timeout": 60}
        return self._stack.enter_context(
            httpx.Client(base_url=self.url, headers=headers, **options)
        )


@contextmanager
def serve(folder):
    """Serve the project in `folder` from a thread, with the settings that it has now."""
    from evalcore.web.serving import serving

    project = find_project(folder)
    with serving(project, port=0) as served, ExitStack() as stack:
        link = served.url + served.owner_link[served.owner_link.index("/login#") :]
        yield RunningSite(project, link, stack)


@contextmanager
def serve_in_process_of_its_own(folder, port=0):
    """Run `evalcore serve`. The site's `process` may be killed."""
    command = [*EVALCORE, "serve", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            with ExitStack() as stack:
                site = RunningSite(find_project(folder), process.stdout.readline().strip(), stack)
                site.process = process
                yield site
        finally:
            process.terminate()


@pytest.fixture
def site(request, tmp_path):
    """The test's project, served. It uses the database of `any_store` if the test asks for that."""
    if "any_store" in request.fixturenames:
        request.getfixturevalue("any_store")
    with serve(tmp_path) as running:
        yield running


def text_of(reply):
    """Return a page's words, without its markup."""
    assert reply.status_code == 200, reply.text
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", reply.text)).split())


def crawl(client, start="/"):
    """Follow one link of each kind from `start`, and return the pages by address."""
    found, kinds, waiting = {}, set(), [start]
    while waiting:
        address = waiting.pop()
        kind = re.sub(r"\d{8}-\d{6}-\w{6}|\d+", "", address)
        if kind not in kinds:
            kinds.add(kind)
            reply = client.get(address)
            assert reply.status_code == 200, (address, reply.text)
            if "text/html" in reply.headers["content-type"]:
                found[address] = reply.text
                links = re.findall(r'(?:href|src)="(/[^"#]*)', reply.text)
                waiting += map(html.unescape, links)
    return found
