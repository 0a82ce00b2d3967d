import base64

import numpy as np
import pytest

from evalcore.errors import IncompleteError
from evalcore.settings.endpoint import Endpoint
from evalcore.store.cache import Cache


def lengths(body):
    data = [{"index": at, "embedding": [len(text), 1]} for at, text in enumerate(body["input"])]
    return {"data": data[::-1], "usage": {"prompt_tokens": 3}}


@pytest.fixture
def client(gateway, endpoint):
    return gateway.client(
        Endpoint(model="e", base_url=endpoint.url, inputs_per_request=10, retries=0)
    )


def test_texts_are_batched_ordered_and_cached(endpoint, client, store):
    endpoint.script = lengths
    texts = ["x" * size for size in range(1, 26)]
    assert client.embed(texts, cache=Cache(store))[:, 0].tolist() == list(range(1, 26))
    assert sorted(len(body["input"]) for body in endpoint.requests) == [5, 10, 10]
    client.embed([*texts, "new"], cache=Cache(store))
    assert endpoint.requests[3:] == [{"model": "e", "input": ["new"]}]


def test_empty_and_huge_texts_are_made_to_fit(endpoint, client):
    endpoint.script = lengths
    empty, huge = client.embed(["", "长" * 50_000])[:, 0]
    assert empty == 1
    assert 1000 < huge < 8192


def test_base64_vectors(endpoint, client):
    vector = base64.b64encode(np.array([0.5, -2], "<f4").tobytes()).decode()
    endpoint.script = lambda _: {"data": [{"index": 0, "embedding": vector}]}
    assert client.embed(["a"]).tolist() == [[0.5, -2]]


def test_a_reply_that_lacks_vectors(endpoint, client):
    endpoint.script = lambda _: {"data": []}
    with pytest.raises(IncompleteError, match="lacks a result"):
        client.embed(["a"])


@pytest.mark.parametrize("vector", [None, [], [None, 1], "AAA=", [[1], [2]], [1, 2, 3]])
def test_a_broken_vector_is_never_cached(endpoint, client, store, vector):
    endpoint.script = lambda _: {"data": [{"embedding": [1, 2]}, {"embedding": vector}]}
    with pytest.raises(IncompleteError, match="lacks a result"):
        client.embed(["a", "b"], cache=Cache(store))
    endpoint.script = lengths
    assert client.embed(["a", "b"], cache=Cache(store)).tolist() == [[1, 1], [1, 1]]


def test_moderation_reads_a_long_text_to_its_end(endpoint, client):
    endpoint.script = lambda body: {
        "results": [{"category_scores": {"hate": float("slur" in text)}} for text in body["input"]]
    }
    texts = ["fine", "fine " * 10_000 + "slur", ""]
    assert client.moderate(texts) == [{"hate": 0}, {"hate": 1}, {"hate": 0}]
