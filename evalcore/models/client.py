"""Chat, embeddings and moderation on an OpenAI-compatible endpoint."""

import base64
import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evalcore.errors import IncompleteError
from evalcore.models.billing import Billing
from evalcore.models.caller import Call, Outcome
from evalcore.models.completions import read_response, token_count
from evalcore.models.faults import Fault, FaultKind, Rejection, classify
from evalcore.models.meter import Spend
from evalcore.models.prices import Tariff, estimate_tokens
from evalcore.models.reply import Reply, SaveReplies
from evalcore.models.sdk import Sdk
from evalcore.models.wire import Response
from evalcore.settings.credentials import shown_url, written_credentials
from evalcore.settings.endpoint import Endpoint
from evalcore.store.cache import Cache, content_key

if TYPE_CHECKING:
    from evalcore.models.gateway import Gateway

Body = dict[str, Any]

# Far inside OpenAI's 2,048 inputs and 300,000 tokens a request, since our token count is rough.
_TEXTS_PER_REQUEST = {"/embeddings": 256, "/moderations": 32}
_TOKENS_PER_REQUEST = 100_000
_TOKENS_PER_TEXT = 4000  # The limit is 8,192.


class ModelClient:
    """Every method blocks, and may be called from several threads."""

    def __init__(self, endpoint: Endpoint, gateway: "Gateway") -> None:
        self.endpoint = endpoint
        self.tariff = Tariff(endpoint)
        self._url = endpoint.url()
        self._gateway = gateway
        key = endpoint.key() if gateway.keyed else None
        self._sdk = Sdk(endpoint, key, gateway.wire)
        secrets = [key or "", *written_credentials([endpoint.params, {"url": self._url}])]
        self.caller = gateway.caller(
            f"{endpoint.model} at {shown_url(self._url)}", endpoint, secrets
        )
        self.billing = Billing(self.tariff, budgeted=gateway.meter.capped)
        gateway.meter.require_price(endpoint.model, lambda: self.tariff.known)

    def body(self, request: Body) -> Body:
        """Return all that is sent for a request that holds `messages`."""
        body = {"model": self.endpoint.model, **request, **self.endpoint.params}
        if self.endpoint.stream:
            return {"stream_options": {"include_usage": True}, **body, "stream": True}
        return body

    def chat(
        self,
        requests: Sequence[Body],
        *,
        cache: Cache | None = None,
        save: SaveReplies | None = None,
        keys: Sequence[str] | None = None,
    ) -> list[Reply]:
        """Return a reply for each request.

        Without a cache, `save` gets the replies as they arrive. With one, they are kept under
        `keys`, by default a digest of each request.
        """
        bodies = [self.body(request) for request in requests]
        if cache is None:
            return self._ask(bodies, save)
        keys = keys or [content_key("chat", self._url, body) for body in bodies]
        known = {key: Reply.decode(value) for key, value in cache.get(keys).items()}
        missing = {key: body for key, body in zip(keys, bodies, strict=True) if key not in known}
        if known:
            self.caller.proven = True
        if self.endpoint.batch and self._gateway.run and missing:
            from evalcore.models.batches import BatchRunner

            known |= BatchRunner(self, self._gateway, cache, self._gateway.run).ask(missing)
            missing = {}
        order = list(missing)

        def remember(arrived: list[tuple[int, Reply]]) -> None:
            answered = (pair for pair in arrived if pair[1].status != "error")
            cache.put({order[at]: reply.encode().encode() for at, reply in answered})

        known.update(zip(order, self._ask(list(missing.values()), remember), strict=True))
        return [known[key] for key in keys]

    def embed(self, texts: Sequence[str], *, cache: Cache | None = None) -> NDArray[np.float32]:
        """Return a vector for each text. Very long texts are cut to what the API takes."""
        vectors = self._for_texts("/embeddings", texts, _read_vectors, cache)
        rows = [np.frombuffer(vector, np.float32) for vector in vectors]
        return np.stack(rows) if rows else np.empty((0, 0), np.float32)

    def moderate(
        self, texts: Sequence[str], *, cache: Cache | None = None
    ) -> list[dict[str, float]]:
        """Return each text's score, from 0 to 1, in each category of harm: its worst part's."""
        parts = [_parts(text) for text in texts]
        found = iter(self._for_texts("/moderations", [*chain(*parts)], _read_harm, cache))
        scores = ([json.loads(next(found)) for _ in each] for each in parts)
        return [
            {name: max(part.get(name, 0.0) for part in each) for name in each[0]} for each in scores
        ]

    def _ask(self, bodies: list[Body], save: SaveReplies | None) -> list[Reply]:
        calls = [
            Call(partial(self._complete, body), partial(self.billing.estimate, body))
            for body in bodies
        ]
        return self._gateway.ask_all(self.caller, calls, save)

    async def _post(self, path: str, body: Body) -> Response:
        response = await self._sdk.send("post", path, body=body)
        if response.status >= 300:
            optional = sorted(body.keys() - {"model", "messages", "input"}, key=len, reverse=True)
            raise classify(
                self.caller.service,
                response.status,
                response.headers,
                response.body,
                parameters=optional,
            )
        return response

    async def _complete(self, body: Body) -> Outcome[Reply]:
        response = await self._post("/chat/completions", body)
        completion = read_response(response)
        completion.reply.latency = response.seconds
        spend = self.billing.charge(body, completion)
        return Outcome(completion.reply, response.seconds, spend, response.headers)

    def _for_texts(
        self,
        path: str,
        texts: Sequence[str],
        read: Callable[[Any], list[bytes]],
        cache: Cache | None,
    ) -> list[bytes]:
        shared = {"model": self.endpoint.model, **self.endpoint.params}
        keys = [content_key(path, self._url, shared, text) for text in texts]
        known = cache.get(keys) if cache else {}
        missing = {
            key: _parts(text)[0] for key, text in zip(keys, texts, strict=True) if key not in known
        }
        most = self.endpoint.inputs_per_request or _TEXTS_PER_REQUEST[path]
        groups = list(_group(missing, most))
        bodies = [shared | {"input": [missing[key] for key in group]} for group in groups]

        def remember(arrived: list[tuple[int, list[bytes] | Rejection]]) -> None:
            for at, values in arrived:
                if not isinstance(values, Rejection):
                    fresh = dict(zip(groups[at], values, strict=True))
                    known.update(fresh)
                    if cache:
                        cache.put(fresh)

        calls = [
            Call(partial(self._post_texts, path, body, read), partial(self.billing.estimate, body))
            for body in bodies
        ]
        for result in self._gateway.call_all(self.caller, calls, remember):
            if isinstance(result, Rejection):
                raise IncompleteError(f"{self.caller.service} failed: {result.message}")
        return [known[key] for key in keys]

    async def _post_texts(
        self, path: str, body: Body, read: Callable[[Any], list[bytes]]
    ) -> Outcome[list[bytes]]:
        response = await self._post(path, body)
        document = response.json()
        try:
            values = read(document)
            tokens = token_count((document.get("usage") or {}).get("prompt_tokens"))
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
            values, tokens = [], None
        if len(values) != len(body["input"]):
            raise Fault(FaultKind.SERVER, f"the reply from {path} lacks a result for each input")
        tokens = tokens or estimate_tokens(body["input"])
        spend = Spend.of_call(tokens, self.tariff.cost(tokens, 0))
        return Outcome(values, response.seconds, spend, response.headers)


def _parts(text: str) -> list[str]:
    """Cut a text into parts that the API takes. It refuses an empty string."""
    size = max(1, int(len(text) * min(1.0, _TOKENS_PER_TEXT / estimate_tokens(text))))
    return [text[start : start + size] for start in range(0, len(text), size)] or [" "]


def _group(texts: dict[str, str], most: int) -> Iterator[list[str]]:
    group: list[str] = []
    tokens = 0
    for key, text in texts.items():
        group.append(key)
        tokens += estimate_tokens(text)
        if len(group) == most or tokens > _TOKENS_PER_REQUEST:
            yield group
            group, tokens = [], 0
    if group:
        yield group


def _read_vectors(document: Any) -> list[bytes]:
    items = sorted(document["data"], key=lambda item: item.get("index") or 0)
    vectors = np.array(
        [
            np.frombuffer(base64.b64decode(vector), "<f4") if isinstance(vector, str) else vector
            for vector in (item["embedding"] for item in items)
        ],
        np.float32,
    )
    usable = vectors.ndim == 2 and vectors.size and np.isfinite(vectors).all()
    return [vector.tobytes() for vector in vectors] if usable else []


def _read_harm(document: Any) -> list[bytes]:
    scores = (result["category_scores"] for result in document["results"])
    return [
        json.dumps(
            {name: float(score) for name, score in each.items() if score is not None}
        ).encode()
        for each in scores
    ]
