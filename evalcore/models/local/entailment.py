"""Whether one text follows from another, in English, Chinese or one of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalcore.models.local.inference import CachedModel, Loaded, padded
from evalcore.models.local.loading import load_model
from evalcore.store.cache import Cache
from evalcore.text.language import detect_language

ENGLISH_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
CLASSIFYING_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
Pair = tuple[str, str]
"""A premise and a hypothesis."""

# Any ordinary text serves to find the channels that run large.
_TYPICAL = [
    (
        "The museum, founded in 1874 by Clara Hughes, opens at 9 am and is closed on Mondays.",
        "You can visit it every day of the week.",
    ),
    ("who wrote it? i think it was a french poet, but i'm not sure", "A poet may be the author."),
    ("订单满99元免运费，偏远地区需要三到五天才能送达。", "所有订单都不收运费。"),
    ("他昨天没来上班，因为孩子生病了。", "He has a child."),
]


def _load(name: str) -> Loaded:
    tokenizer, model = load_model(name, "AutoModelForSequenceClassification", dtype="auto")
    if model.device.type != "cpu":
        model.float()  # mDeBERTa overflows in half precision.
        return tokenizer, lambda tokens: model(**padded(tokenizer, model, tokens)).logits
    import torch

    from evalcore.models.local import int8
    from evalcore.models.local.deberta import PackedDeberta

    with torch.inference_mode():
        packed = PackedDeberta(model)
        if int8.is_supported():
            packed.quantize(tokenizer(_TYPICAL)["input_ids"])
    return tokenizer, packed


_english, _classifying, _multilingual = (
    CachedModel(name, _load, max_tokens=512)
    for name in (ENGLISH_MODEL, CLASSIFYING_MODEL, MULTILINGUAL_MODEL)
)


class Verdict(NamedTuple):
    """Log odds, which keep apart the many pairs whose chances are all close to 0 or 1."""

    entailed: float
    contradicted: float


def is_english(*texts: str) -> bool:
    """Tell whether the English models, which agree better with people, can read these texts."""
    return all(detect_language(text) in ("en", "unknown") for text in texts)


def _log_odds(
    english: CachedModel, pairs: Sequence[Pair], cache: Cache | None
) -> list[list[float]]:
    """Return the log odds of each of the model's classes, of which entailment is the first."""
    odds: dict[Pair, list[float]] = {}
    readers = {pair: english if is_english(*pair) else _multilingual for pair in pairs}
    for model in (english, _multilingual):
        if chosen := [pair for pair, reader in readers.items() if reader is model]:
            weights = np.exp(model.run(chosen, cache).astype(np.float64))
            rest = weights.sum(axis=1, keepdims=True) - weights
            odds.update(zip(chosen, np.log(weights / rest).tolist(), strict=True))
    return [odds[pair] for pair in pairs]


def entail(pairs: Sequence[Pair], cache: Cache | None = None) -> list[Verdict]:
    """Return whether each hypothesis follows from its premise, and whether it contradicts it."""
    return [Verdict(odds[0], odds[-1]) for odds in _log_odds(_english, pairs, cache)]


def confirm(pairs: Sequence[Pair], cache: Cache | None = None) -> list[float]:
    """Return the log odds of entailment by a model that also learnt to classify texts.

    It errs on other pairs than that of `entail`, and knows what "this text is rude" means.
    """
    return [odds[0] for odds in _log_odds(_classifying, pairs, cache)]
