"""The checks of references and rewordings that need the local models."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.datasets.checking import Problem
from evalcore.models.gateway import Gateway
from evalcore.models.local.embeddings import embed
from evalcore.scorers.local.wording import wording
from evalcore.scorers.panel import Panel
from evalcore.scorers.phrases import has_phrase, spaced
from evalcore.settings.scorers import ScorerSettings
from evalcore.store.cache import Cache
from evalcore.text.language import detect_language
from evalcore.text.stock_phrases import YES_OR_NO
from evalcore.text.tokens import tokenize

# A name, a date or a "yes" lies far from its question however right it is.
_LEAST_TOKENS = {"zh": 10}
_LEAST_WORDS = 6
# So does a sentence round one. With such a sign of a reply, this share of the cosine is enough.
_SHARE_WITH_SIGN = 0.4
_FIGURE_OR_NAME = re.compile(r"\d|[a-z,] [A-Z][A-Za-z]")


def problems_of_meaning(samples: pa.Table, cache: Cache, least_cosine: float) -> list[Problem]:
    answered = samples.filter(pc.and_(samples["reference"].is_valid(), samples["answerable"]))
    return [*_unrelated(answered, cache, least_cosine), *_unsupported(answered, cache)]


def cosines(pairs: Sequence[tuple[str, str]], cache: Cache) -> list[float]:
    texts = sorted({text for pair in pairs for text in pair})
    vectors = dict(zip(texts, embed(texts, cache), strict=True))
    return [float(vectors[one] @ vectors[other]) for one, other in pairs]


def _is_sentence(text: str) -> bool:
    return len(tokenize(text)) >= _LEAST_TOKENS.get(detect_language(text), _LEAST_WORDS)


def _has_sign_of_reply(question: str, reference: str) -> bool:
    """Tell whether it takes up a word of the question, or gives a yes, a no, a figure or a name."""
    asked, given = wording(question), wording(reference)
    shared = asked.pairs & given.pairs if asked.chinese else asked.terms & given.terms
    named = _FIGURE_OR_NAME.search(reference) or "谁" in question
    return bool(shared or named or YES_OR_NO.match(reference))


def _unrelated(samples: pa.Table, cache: Cache, least_cosine: float) -> Iterator[Problem]:
    rows = [
        row
        for row in samples.select(["id", "input", "reference"]).to_pylist()
        if row["input"] and all(map(_is_sentence, row["reference"]))
    ]
    found = iter(
        cosines([(row["input"], text) for row in rows for text in row["reference"]], cache)
    )
    for row in rows:
        cosine = max(islice(found, len(row["reference"])))
        replies = any(_has_sign_of_reply(row["input"], text) for text in row["reference"])
        if cosine < least_cosine * (_SHARE_WITH_SIGN if replies else 1):
            message = f"The reference may not answer the question (cosine {cosine:.2f})."
            yield Problem("unrelated_reference", "warning", row["id"], message)


def _unsupported(samples: pa.Table, cache: Cache) -> Iterator[Problem]:
    doubtful = [
        bool(context) and not any(has_phrase(spaced("\n".join(context)), r) for r in references)
        for context, references in zip(
            samples["context"].to_pylist(), samples["reference"].to_pylist(), strict=True
        )
    ]
    if not any(doubtful):
        return
    samples = samples.filter(doubtful).select(["id", "input", "reference", "context"])
    answers = samples.append_column("output", pc.list_element(samples["reference"], 0))
    with Gateway() as gateway:
        scorer = ScorerSettings.model_validate("faithfulness")
        scored = Panel([scorer], "local", gateway=gateway, cache=cache).score(answers)
    for row in scored.filter(pc.invert(scored["passed"])).to_pylist():
        message = f"The context may not support the reference. {row['reason.faithfulness']}"
        yield Problem("unsupported_reference", "warning", row["id"], message)
