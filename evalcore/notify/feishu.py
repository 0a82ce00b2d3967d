"""Feishu and Lark robots. Apprise cannot sign for them, and most robots demand a signature."""

import base64
import hmac
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs, urlsplit

from evalcore.notify.web_calls import DeliveryError, call

_HOSTS = {"feishu": "open.feishu.cn", "lark": "open.larksuite.com"}
_HOOK_PATH = "/open-apis/bot/v2/hook/"


@dataclass(frozen=True)
class Robot:
    url: str = field(repr=False)
    secret: str | None = field(repr=False)

    def send(self, title: str, body: str) -> None:
        payload: dict[str, Any] = {"msg_type": "text", "content": {"text": f"{title}\n{body}"}}
        if self.secret:
            timestamp = str(int(time.time()))
            # The time and the secret are the key, and the signed message is empty.
            digest = hmac.digest(f"{timestamp}\n{self.secret}".encode(), b"", "sha256")
            payload |= {"timestamp": timestamp, "sign": base64.b64encode(digest).decode()}
        response = call("POST", self.url, payload)
        try:
            code = int(response.json()["code"])  # A refusal comes with HTTP 200 too.
        except (ValueError, KeyError, TypeError):
            raise DeliveryError("the answer was not a robot's") from None
        if code:
            raise DeliveryError(f"refused with code {code}")


def parse(url: str) -> Robot | None:
    """Return the robot of a pasted webhook address, or of `feishu://SECRET@TOKEN`."""
    parts = urlsplit(url)
    if parts.scheme in _HOSTS and parts.username:
        token = parts.netloc.rpartition("@")[2]
        return Robot(f"https://{_HOSTS[parts.scheme]}{_HOOK_PATH}{token}", parts.username)
    if parts.scheme in ("http", "https") and parts.path.startswith(_HOOK_PATH):
        secrets = parse_qs(parts.query).get("secret")
        return Robot(parts._replace(query="").geturl(), secrets[0] if secrets else None)
    return None
