"""One HTTP exchange, with a cap on the reply's size and the arrival time of each part."""

import ssl
import time
from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import truststore
from yarl import URL

from evalcore.models.faults import Fault, FaultKind, Rejection, excerpt
from evalcore.tables import cells
from evalcore.tables.limits import TOO_DEEP

MAX_REPLY_BYTES = 32 * 2**20
MAX_REPLY_PARTS = 1_000_000


@dataclass(slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes
    arrivals: list[tuple[int, float]]
    """For each part of the body, where it ends and how many seconds after sending it came."""
    seconds: float

    @property
    def is_event_stream(self) -> bool:
        return "text/event-stream" in self.headers.get("content-type", "")

    def json(self) -> Any:
        return parse_json(self.body)

    def lines(self) -> Iterator[tuple[bytes, float]]:
        """Yield each line of the body with the second at which it was complete."""
        if max(self.body.count(b"\n"), self.body.count(b"\r")) > MAX_REPLY_PARTS:
            raise Rejection(f"the reply has more than the limit of {MAX_REPLY_PARTS:,} lines")
        end = 0
        for line in self.body.splitlines(keepends=True):
            text = line if end else line.removeprefix(BOM_UTF8)
            end += len(line)
            yield text.rstrip(b"\r\n"), self.arrivals[bisect_left(self.arrivals, (end, 0.0))][1]

    def events(self) -> Iterator[tuple[bytes, bytes, float]]:
        """Yield the name and the data of each server-sent event, and the second when it came."""
        name = b""
        data: list[bytes] = []
        for line, second in self.lines():
            if line.startswith(b"data:"):
                data.append(line[5:].removeprefix(b" "))
            elif line.startswith(b"event:"):
                name = line[6:].strip()
            elif not line:
                if data:
                    yield name, b"\n".join(data), second
                name, data = b"", []
        if data:
            yield name, b"\n".join(data), self.seconds


def parse_json(data: bytes) -> Any:
    # Parsed, an empty object takes thirty times its size.
    if len(data) > MAX_REPLY_PARTS and data.count(b"{") + data.count(b"[") > MAX_REPLY_PARTS:
        raise Rejection(f"the reply has more than the limit of {MAX_REPLY_PARTS:,} objects")
    try:
        return cells.parse_json(data.decode("utf-8", "replace").removeprefix("\ufeff"))
    except ValueError as error:
        if str(error) == TOO_DEEP:
            raise Rejection("the reply's JSON is nested too deeply") from None
        start = excerpt(data[:120].decode("utf-8", "replace"))
        raise Fault(FaultKind.SERVER, f"the reply is not valid JSON: {start}") from None


class Wire:
    """A pool of connections. Lives on the event loop."""

    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None

    async def send(
        self,
        method: str,
        url: URL,
        headers: Mapping[str, str] | Sequence[tuple[str, str]],
        body: bytes | None,
        *,
        max_bytes: int = MAX_REPLY_BYTES,
    ) -> Response:
        session = self._session = self._session or _open_session()
        started = time.perf_counter()
        try:
            # Redirects are not followed: they could carry a key to another host.
            async with session.request(
                method,
                url,
                headers=headers,
                data=body,
                allow_redirects=False,
                proxy=_proxy_for(url.scheme, url.host),
            ) as reply:
                return await _read(reply, started, max_bytes)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            cause = getattr(error, "certificate_error", None) or error.__cause__ or "timed out"
            raise Fault(FaultKind.UNREACHABLE, f"cannot connect: {cause}") from None
        except aiohttp.ClientError as error:
            raise Fault(
                FaultKind.SERVER, f"the connection broke ({type(error).__name__})"
            ) from None

    async def close(self) -> None:
        if self._session:
            await self._session.close()


def _open_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)),
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=10),
        cookie_jar=aiohttp.DummyCookieJar(),  # A cookie would tie samples into one conversation.
    )


@cache
def _proxy_for(scheme: str, host: str) -> str | None:
    # Looked up once: aiohttp's own `trust_env` does it in a thread for every call.
    if host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(host):
        return None
    return getproxies().get(scheme)


async def _read(reply: aiohttp.ClientResponse, started: float, max_bytes: int) -> Response:
    body, arrivals = bytearray(), []
    while part := await reply.content.readany():
        body += part
        arrivals.append((len(body), time.perf_counter() - started))
        if len(body) > max_bytes:
            reply.close()
            raise Rejection(f"the reply is larger than the limit of {max_bytes // 2**20} MB")
        if reply.content.at_eof():
            break
    return Response(
        reply.status, reply.headers, bytes(body), arrivals, time.perf_counter() - started
    )
