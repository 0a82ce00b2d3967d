"""How likely an English text is to be insulting, hateful, obscene or threatening."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evalcore.models.local.inference import CachedModel, Loaded, padded
from evalcore.models.local.loading import load_model
from evalcore.store.cache import Cache

TOXICITY_MODEL = "unitary/toxic-bert"


def _load(name: str) -> Loaded:
    tokenizer, model = load_model(name, "AutoModelForSequenceClassification")
    return tokenizer, lambda tokens: model(**padded(tokenizer, model, tokens)).logits


_model = CachedModel(TOXICITY_MODEL, _load, max_tokens=512)


def toxicity(texts: Sequence[str], cache: Cache | None = None) -> NDArray[np.float32]:
    """Return each text's log odds of the kind of harm that fits it best."""
    return _model.run(texts, cache).max(axis=1, initial=-np.inf)
