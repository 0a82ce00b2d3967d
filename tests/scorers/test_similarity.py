import base64

import numpy as np
import pytest

from tests.support.endpoint import Endpoint

VECTORS = {"east": [2, 0], "north-east": [3, 4], "north": [0, 5], "west": [-1, 0]}


def embeddings(body):
    vectors = (np.array(VECTORS[text], np.float32).tobytes() for text in body["input"])
    encoded = (base64.b64encode(vector).decode() for vector in vectors)
    return {"data": [{"index": at, "embedding": each} for at, each in enumerate(encoded)]}


def test_the_cosine_with_the_nearest_reference_passes_at_seven_tenths(scoring):
    cases = [
        ("north-east", "east"),
        ("north-east", ["east", "north"]),
        ("west", "east"),
        ("", "east"),
    ]
    samples = [{"output": output, "reference": reference} for output, reference in cases]
    with Endpoint(embeddings) as server:
        settings = {"model": "m", "base_url": server.url, "inputs_per_request": 3}
        scorer = {"name": "similarity", "embeddings": settings}
        rows = scoring.rows(scorer, [*samples, {"output": "east"}])
        scoring.rows(scorer, samples)
    assert [row["score.similarity"] for row in rows] == pytest.approx([0.6, 0.8, 0, 0, None])
    assert [row["passed"] for row in rows] == [False, True, False, False, None]
    assert sorted(len(request["input"]) for request in server.requests) == [1, 3]
