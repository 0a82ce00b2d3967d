"""HTTP calls to the evalcore service."""

import http.client
from contextlib import closing
from urllib.parse import urlsplit

from evalcore.errors import InputError

TIMEOUT_SECONDS = 10.0
_MAX_REPLY_BYTES = 4_000_000


class Transport:
    """Follows no redirect and uses no proxy: the token goes only where the user pointed it."""

    def __init__(self, url: str, token: str | None) -> None:
        try:
            self._address = urlsplit(url.strip())
            self._port = self._address.port
            if self._address.scheme not in ("http", "https") or not self._address.hostname:
                raise ValueError
        except (ValueError, AttributeError):
            raise InputError("The client needs a URL such as http://127.0.0.1:8000.") from None
        self._headers = {"Content-Type": "application/json"}
        if token := (token or "").strip():
            if not (token.isascii() and token.isprintable()):
                raise InputError("The client's token holds characters that no token has.")
            self._headers["Authorization"] = f"Bearer {token}"

    def request(
        self, method: str, path: str, body: bytes | None = None, timeout: float = TIMEOUT_SECONDS
    ) -> tuple[int, bytes]:
        """Return the reply's status and body. Raise OSError if there is no reply."""
        secure = self._address.scheme == "https"
        connect = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        port = self._port or connect.default_port
        try:
            with closing(connect(self._address.hostname or "", port, timeout=timeout)) as link:
                link.request(method, self._address.path.rstrip("/") + path, body, self._headers)
                reply = link.getresponse()
                return reply.status, reply.read(_MAX_REPLY_BYTES)
        except (http.client.HTTPException, UnicodeError) as error:
            raise OSError(f"no valid reply ({type(error).__name__})") from None
