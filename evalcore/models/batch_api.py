"""The calls of OpenAI's Batch API, each with the usual deadline and retries."""

from collections.abc import Awaitable, Callable, Collection
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from evalcore.errors import IncompleteError
from evalcore.models.caller import Call, Outcome
from evalcore.models.faults import Fault, FaultKind, Rejection, classify
from evalcore.models.sdk import Sdk
from evalcore.models.wire import Response
from evalcore.settings.credentials import shown_url
from evalcore.settings.endpoint import Endpoint, Limits

if TYPE_CHECKING:
    from evalcore.models.gateway import Gateway

T = TypeVar("T")
Batch = dict[str, Any]

_MAX_RESULT_BYTES = 2**30
_CLOCK_SKEW_SECONDS = 86_400


class BatchApi:
    def __init__(self, endpoint: Endpoint, gateway: "Gateway", secrets: Collection[str]) -> None:
        self.path = "/chat/completions" if endpoint.api_version else "/v1/chat/completions"
        self._gateway = gateway
        self._sdk = Sdk(endpoint, endpoint.key(), gateway.wire, max_bytes=_MAX_RESULT_BYTES)
        limits = Limits(timeout=max(endpoint.timeout, 900), retries=endpoint.retries)
        service = f"The Batch API at {shown_url(endpoint.url())}"
        self._caller = gateway.caller(service, limits, secrets)

    def upload(self, lines: bytes) -> str:
        form = {
            "body": {"purpose": "batch"},
            "files": [("file", ("requests.jsonl", lines, "application/jsonl"))],
            "options": {"headers": {"Content-Type": "multipart/form-data"}},
        }
        return str(self._call(lambda: self._object("post", "/files", **form))["id"])

    def submit(self, input_file: str, since: datetime, *, maybe_submitted: bool) -> str:
        """Return the id of the one batch for this file. Creating it twice would be paid twice."""

        async def find_or_create() -> Batch:
            nonlocal maybe_submitted
            if maybe_submitted and (found := await self._find(input_file, since)):
                return found
            maybe_submitted = True
            body = {"input_file_id": input_file, "endpoint": self.path, "completion_window": "24h"}
            try:
                return await self._object("post", "/batches", body=body)
            except Rejection as rejection:
                said = f"{self._caller.service} refused the batch: {rejection.message}"
                raise NotSubmittedError(said) from None

        return str(self._call(find_or_create)["id"])

    def look_up(self, batch_id: str) -> Batch:
        return self._call(lambda: self._object("get", f"/batches/{quote(batch_id, safe='')}"))

    def download(self, file_id: str) -> bytes:
        return self._call(
            lambda: self._send("get", f"/files/{quote(file_id, safe='')}/content")
        ).body

    async def _find(self, input_file: str, since: datetime) -> Batch | None:
        query: dict[str, Any] = {"limit": 100}
        while True:  # The list runs from new to old.
            page = (await self._send("get", "/batches", options={"params": query})).json()
            if not isinstance(page, dict) or not isinstance(page.get("data"), list):
                raise Fault(FaultKind.SERVER, "the reply from /batches is not a list of batches")
            listed: list[Batch] = page["data"]
            for batch in listed:
                if batch.get("input_file_id") == input_file:
                    return batch
            oldest = listed[-1]["created_at"] if listed else 0
            if not page.get("has_more") or oldest < since.timestamp() - _CLOCK_SKEW_SECONDS:
                return None
            query = query | {"after": listed[-1]["id"]}

    async def _object(self, method: str, path: str, **options: Any) -> Batch:
        document = (await self._send(method, path, **options)).json()
        if not isinstance(document, dict) or "id" not in document:
            raise Fault(FaultKind.SERVER, f"the reply from {path} has no id")
        return document

    async def _send(self, method: str, path: str, **options: Any) -> Response:
        response = await self._sdk.send(method, path, **options)
        if response.status == 404 and method == "get" and path != "/batches":
            raise GoneError(f"{self._caller.service} no longer has {path}.")
        if response.status >= 300:
            raise classify(self._caller.service, response.status, response.headers, response.body)
        return response

    def _call(self, attempt: Callable[[], Awaitable[T]]) -> T:
        async def timed() -> Outcome[T]:
            return Outcome(await attempt(), seconds=0.0)

        [result] = self._gateway.call_all(self._caller, [Call(timed)])
        if isinstance(result, Rejection):
            raise IncompleteError(f"{self._caller.service} failed: {result.message}")
        return result


class NotSubmittedError(IncompleteError):
    """The provider has no batch for the file, and will not make one."""


class GoneError(IncompleteError):
    """The provider has deleted a batch or its results, as OpenAI does after 30 days."""
