"""Sentence embeddings in which a Chinese and an English text of one meaning lie close."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalcore.models.local.inference import CachedModel, Loaded, padded
from evalcore.models.local.loading import load_model
from evalcore.store.cache import Cache

EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _load(name: str) -> Loaded:
    tokenizer, model = load_model(name, "AutoModel")

    def forward(tokens: list[list[int]]) -> Any:
        batch = padded(tokenizer, model, tokens)
        states = model(**batch).last_hidden_state.float()
        sums = (states * batch["attention_mask"][..., None]).sum(1)
        return sums / sums.norm(dim=1, keepdim=True)

    return tokenizer, forward


_model = CachedModel(EMBEDDING_MODEL, _load, max_tokens=512)


def embed(texts: Sequence[str], cache: Cache | None = None) -> NDArray[np.float32]:
    """Return a vector of length 1 for each text, so that a dot product is a cosine."""
    return _model.run(texts, cache)
