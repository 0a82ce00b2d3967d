"""The openai SDK, sending through our own connection pool."""

import os
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from yarl import URL

from evalcore.models.wire import MAX_REPLY_BYTES, Response, Wire
from evalcore.settings.endpoint import OPENAI_URL, Endpoint

# The SDK insists on a key; servers that need none ignore this one.
_NO_KEY = "none"
_PLAIN_HEADERS = ("accept", "content-type", "user-agent")
_NO_STREAM = httpx2.ByteStream(b"")


class _Failed(openai.OpenAIError):
    """Carries our own exception through the SDK, which would call it a connection error."""


class _WireClient(httpx2.AsyncClient):
    """Skips httpx's header merging, cookies and redirects, which cost more than the call itself."""

    def __init__(self, wire: Wire, only_credential: tuple[str, str] | None, max_bytes: int) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        self._wire = wire
        self._only_credential = only_credential
        self._max_bytes = max_bytes

    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        headers, content = parts["headers"], parts.get("content")
        if not isinstance(content, bytes):  # An upload, or no body.
            built = super().build_request(method, url, **parts)
            headers, content = built.headers.multi_items(), built.read()
        checked, address = _parse_url(str(url), parts.get("params"))
        if self._only_credential:
            kept = [self._only_credential, *(each for each in headers if each[0] in _PLAIN_HEADERS)]
        else:
            kept = [each for each in headers if each[0] != "accept-encoding"]
        extensions = {"exchange": (method.upper(), address, kept, content or None)}
        return httpx2.Request(method, checked, stream=_NO_STREAM, extensions=extensions)

    async def send(self, request: httpx2.Request, **_options: Any) -> httpx2.Response:
        try:
            exchange = request.extensions["exchange"]
            response = await self._wire.send(*exchange, max_bytes=self._max_bytes)
        except Exception as error:
            raise _Failed from error
        # Always 200, so that errors and retries are judged in one place, not by the SDK too.
        carried = {"response": response}
        return httpx2.Response(200, request=request, stream=_NO_STREAM, extensions=carried)


@lru_cache(maxsize=64)
def _parse_url(url: str, query: str | None) -> tuple[httpx2.URL, URL]:
    return httpx2.URL(url), URL(f"{url}?{query}" if query else url, encoded=True)


class Sdk:
    def __init__(
        self, endpoint: Endpoint, key: str | None, wire: Wire, *, max_bytes: int = MAX_REPLY_BYTES
    ) -> None:
        url, key = endpoint.url(), key or _NO_KEY
        # OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and the like go only where OPENAI_API_KEY would.
        ambient = url in (OPENAI_URL, os.environ.get("OPENAI_BASE_URL", "").rstrip("/"))
        own_key = ("api-key", key) if endpoint.api_version else ("authorization", f"Bearer {key}")
        shared: dict[str, Any] = {
            "api_key": key,
            "max_retries": 0,
            "http_client": _WireClient(wire, None if ambient else own_key, max_bytes),
        }
        self._client: openai.AsyncOpenAI
        # A whole address saves the SDK two URL parses a call, but Azure's client routes by path.
        self._prefix = "" if endpoint.api_version else url
        if endpoint.api_version:
            base_url = url if urlsplit(url).path.strip("/") else f"{url}/openai"
            self._client = openai.AsyncAzureOpenAI(
                base_url=base_url, api_version=endpoint.api_version, **shared
            )
        else:
            self._client = openai.AsyncOpenAI(base_url=url, **shared)

    async def send(self, method: str, path: str, **options: Any) -> Response:
        call = self._client.post if method == "post" else self._client.get
        try:
            carrier = await call(self._prefix + path, cast_to=httpx2.Response, **options)
        except _Failed as failed:
            raise failed.__cause__ or failed from None
        response: Response = carrier.extensions["response"]
        return response
