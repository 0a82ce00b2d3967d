"""The places that notifications go to, and sending one message to one of them."""

import hashlib
import logging
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlencode, urlsplit

from evalcore.errors import InputError
from evalcore.notify import feishu
from evalcore.notify.web_calls import TIMEOUT_SECONDS, DeliveryError
from evalcore.settings.notify import expand_variables
from evalcore.settings.project import Project

if TYPE_CHECKING:
    from apprise import Apprise

NOTIFY_VARIABLE = "EVALCORE_NOTIFY"
Sender = Callable[[str, str], None]


@dataclass(frozen=True)
class Channel:
    address: str = field(repr=False)
    """As configured, with its variables unexpanded."""
    position: int

    @property
    def id(self) -> str:
        return hashlib.sha256(self.address.encode()).hexdigest()[:12]

    @property
    def label(self) -> str:
        """A name for messages that gives no secret away."""
        kind = re.match(r"\$\{?\w+\}?|[\w+.-]+(?=://)", self.address)
        return f"channel {self.position}" + (f" ({kind[0]})" if kind else "")

    def sender(self) -> Sender:
        """Return a function that sends a title and a body, or raises DeliveryError."""
        url = expand_variables(self.address)
        try:
            if robot := feishu.parse(url):
                return robot.send
            service = _load(url) or _load(_apprise_form(url))
        except ValueError:
            service = None
        if service is None:
            raise InputError("Its URL is not one that apprise knows: see https://appriseit.com.")
        return partial(_send, service)


def channels(project: Project) -> list[Channel]:
    """Return the channels of evalcore.yaml, then those of EVALCORE_NOTIFY."""
    written = [address.get_secret_value() for address in project.settings.notify]
    exported = re.split(r"\s+|,(?=\s|\w+://)", os.environ.get(NOTIFY_VARIABLE, ""))
    addresses = dict.fromkeys(filter(None, written + exported))
    return [Channel(address, position) for position, address in enumerate(addresses, 1)]


def _load(url: str) -> "Apprise | None":
    from apprise import Apprise

    # Its messages can quote parts of an address.
    logging.getLogger("apprise").propagate = False
    service = Apprise()
    return service if service.add(url) else None


def _apprise_form(url: str) -> str:
    """Rewrite the webhook addresses that people paste and apprise does not recognise."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        return url
    query = parse_qsl(parts.query, keep_blank_values=True)
    if parts.hostname == "oapi.dingtalk.com":
        given = dict(query)
        secret = f"{given['secret']}@" if "secret" in given else ""
        return f"dingtalk://{secret}{given.get('access_token', '')}"
    # Apprise takes a parameter for an option of its own unless a dash marks it.
    passed_on = urlencode([(f"-{name}", value) for name, value in query])
    return parts._replace(scheme=parts.scheme.replace("http", "json"), query=passed_on).geturl()


def _send(service: "Apprise", title: str, body: str) -> None:
    with service.notify(body, title, body_format="text", timeout=2 * TIMEOUT_SECONDS) as result:
        if not result:
            said = " ".join(entry.message for entry in result.logs())
            code = re.search(r"\b(?:error|code)=(\d{3,6})\b", said)
            raise DeliveryError(f"refused with code {code[1]}" if code else "it was not accepted")
