"""The openai SDK, sending through our own connection pool."""

import os
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from yarl import URL

from evalcore.models.wire import MAX_REPLY_BYTES, Response, Wire
from evalcore.settings.endpoint import OPENAI_URL, Endpoint

# The SDK insists on a key; servers that need none ignore this one.
_NO_KEY = "none"
_SDK_HEADERS = ("accept", "content-type", "user-agent", "authorization", "api-key")


class _Failed(openai.OpenAIError):
    """Carries our own exception through the SDK, which would call it a connection error."""


class _WireClient(httpx2.AsyncClient):
    """Skips httpx's cookies, redirects and streams, which cost more than the call itself."""

    def __init__(self, wire: Wire, *, ambient_headers: bool, max_bytes: int) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        self._wire = wire
        self._ambient_headers = ambient_headers
        self._max_bytes = max_bytes

    async def send(self, request: httpx2.Request, **_options: Any) -> httpx2.Response:
        headers = [
            (name, value)
            for name, value in request.headers.multi_items()
            if name in _SDK_HEADERS or (self._ambient_headers and name != "accept-encoding")
        ]
        url = URL(str(request.url), encoded=True)
        try:
            response = await self._wire.send(
                request.method, url, headers, await request.aread(), max_bytes=self._max_bytes
            )
        except Exception as error:
            raise _Failed from error
        # Always 200, so that errors and retries are judged in one place, not by the SDK too.
        return httpx2.Response(200, request=request, extensions={"response": response})


class Sdk:
    def __init__(self, endpoint: Endpoint, wire: Wire, *, max_bytes: int = MAX_REPLY_BYTES) -> None:
        url, key = endpoint.url(), endpoint.key() or _NO_KEY
        # OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and the like go only where OPENAI_API_KEY would.
        ambient = url in (OPENAI_URL, os.environ.get("OPENAI_BASE_URL", "").rstrip("/"))
        shared: dict[str, Any] = {
            "api_key": key,
            "max_retries": 0,
            "http_client": _WireClient(wire, ambient_headers=ambient, max_bytes=max_bytes),
            "default_headers": {} if ambient else {"Authorization": f"Bearer {key}"},
        }
        self._client: openai.AsyncOpenAI
        if endpoint.api_version:
            shared["default_headers"] = {} if ambient else {"api-key": key}
            base_url = url if urlsplit(url).path.strip("/") else f"{url}/openai"
            self._client = openai.AsyncAzureOpenAI(
                base_url=base_url, api_version=endpoint.api_version, **shared
            )
        else:
            self._client = openai.AsyncOpenAI(base_url=url, **shared)

    async def post(self, path: str, body: dict[str, Any], **options: Any) -> Response:
        try:
            return _unwrap(
                await self._client.post(path, cast_to=httpx2.Response, body=body, **options)
            )
        except _Failed as failed:
            raise failed.__cause__ or failed from None


def _unwrap(carrier: httpx2.Response) -> Response:
    response: Response = carrier.extensions["response"]
    return response
