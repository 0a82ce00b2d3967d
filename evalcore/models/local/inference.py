"""What the scoring models share: loading on first need, batches by length, and the cache."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalcore.models.local.loading import best_device
from evalcore.store.cache import Cache, content_key

logger = logging.getLogger(__name__)

Forward = Callable[[list[list[int]]], Any]
Loaded = tuple[Any, Forward]
"""A tokenizer, and a function from the tokens of some texts to a tensor with a row for each."""

_BATCH_TOKENS = {"cpu": 768, "mps": 4096, "cuda": 16_384}
_SAVED_TOGETHER = 256
# One model call already uses every core, and tokenizers are not safe in two threads.
_turn = threading.Lock()


@dataclass
class CachedModel:
    name: str
    load: Callable[[str], Loaded]
    max_tokens: int
    _loaded: Loaded | None = field(default=None, repr=False)

    def run(self, inputs: Sequence[Any], cache: Cache | None) -> NDArray[np.float32]:
        """Return a row for each text or pair of texts. If all are cached, nothing is loaded."""
        keys = {each: content_key(self.name, each) for each in inputs}
        with _turn:
            known = cache.get(list(keys.values())) if cache else {}
            missing = sorted((each for each, key in keys.items() if key not in known), key=_size)
            for start in range(0, len(missing), _SAVED_TOGETHER):
                group = missing[start : start + _SAVED_TOGETHER]
                fresh = {keys[group[at]]: row.tobytes() for at, row in self._compute(group)}
                known.update(fresh)
                if cache:
                    cache.put(fresh)
        rows = [np.frombuffer(known[keys[each]], np.float32) for each in inputs]
        return np.stack(rows) if rows else np.empty((0, 0), np.float32)

    def _compute(self, inputs: list[Any]) -> Iterator[tuple[int, NDArray[np.float32]]]:
        if self._loaded is None:
            logger.info("Loading the local model %s.", self.name)
            self._loaded = self.load(self.name)
        import torch

        tokenizer, forward = self._loaded
        tokens = tokenizer(
            inputs, truncation=True, max_length=self.max_tokens, split_special_tokens=True
        )["input_ids"]
        for batch in _batches([len(each) for each in tokens], _BATCH_TOKENS[best_device()]):
            with torch.inference_mode():
                rows = forward([tokens[at] for at in batch]).float().cpu().numpy()
            yield from zip(batch, rows, strict=True)


def padded(tokenizer: Any, model: Any, tokens: list[list[int]]) -> Any:
    """Return the arguments with which a transformers model takes these texts."""
    return tokenizer.pad({"input_ids": tokens}, return_tensors="pt").to(model.device)


def _size(texts: str | tuple[str, str]) -> int:
    return len("".join(texts))


def _batches(lengths: list[int], most_tokens: int) -> Iterator[list[int]]:
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[at] > most_tokens:
            yield batch
            batch = []
        batch.append(at)
    yield batch
