"""A stand-in for your application: it answers with the policy that best fits the question."""

from collections import Counter
from pathlib import Path

from evalcore.text.tokens import tokenize

PASSAGES = {
    line: set(tokenize(line))
    for path in sorted(Path(__file__).with_name("knowledge").glob("*.md"))
    for line in path.read_text(encoding="utf-8").splitlines()
    if line and not line.startswith("#")
}
PASSAGES_WITH = Counter(word for words in PASSAGES.values() for word in words)


def answer(question: str) -> dict[str, object]:
    """Return the answer with what was retrieved, which `faithfulness` is judged against."""
    asked = set(tokenize(question))

    def fit(passage: str) -> float:
        return sum(1 / PASSAGES_WITH[word] for word in sorted(asked & PASSAGES[passage]))

    retrieved = sorted(PASSAGES, key=fit, reverse=True)[:2]
    return {"output": retrieved[0], "context": retrieved}
