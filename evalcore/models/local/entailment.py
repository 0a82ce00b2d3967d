"""Whether one text follows from another, in English, Chinese or one of each."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from evalcore.models.local.inference import CachedModel, Loaded, padded
from evalcore.models.local.loading import load_model
from evalcore.store.cache import Cache
from evalcore.text.language import detect_language

ENGLISH_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
ENTAILS, NEUTRAL, CONTRADICTS = range(3)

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


_english = CachedModel(ENGLISH_MODEL, _load, max_tokens=512)
_multilingual = CachedModel(MULTILINGUAL_MODEL, _load, max_tokens=512)


def is_english(*texts: str) -> bool:
    """Tell whether the English model, which agrees better with people, can read these texts."""
    return all(detect_language(text) in ("en", "unknown") for text in texts)


def entail(pairs: Sequence[tuple[str, str]], cache: Cache | None = None) -> NDArray[np.float64]:
    """Return, for each premise and hypothesis, the chances of ENTAILS, NEUTRAL and CONTRADICTS."""
    english = np.array([is_english(*pair) for pair in pairs], dtype=bool)
    logits = np.empty((len(pairs), 3))
    for model, chosen in ((_english, english), (_multilingual, ~english)):
        if chosen.any():
            logits[chosen] = model.run(list(compress(pairs, chosen)), cache)
    odds = np.exp(logits)
    chances: NDArray[np.float64] = odds / odds.sum(axis=1, keepdims=True)
    return chances
