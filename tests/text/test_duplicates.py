import random

import pytest

from evalcore.text.duplicates import QuestionIndex

QUESTIONS = [
    "How long do I have to return an opened item?",
    "What is the capital of France?",
    "What is 12 times 12?",
    "退货期限是多久？",
]


@pytest.mark.parametrize(
    ("question", "match"),
    [
        ("how long do i have to return an OPENED item", 0),
        ("How long do I have to retrun an opened item?", 0),
        ("Hi, how long do I have to return an opened item?", 0),
        ("请问退货期限是多久", 3),
        ("What is the capital of Spain?", -1),
        ("What is 12 times 13?", -1),
        ("保修期限是多久？", -1),
        ("", -1),
    ],
)
def test_lookup(question, match):
    assert QuestionIndex(QUESTIONS).find([question]).tolist() == [match]


def test_an_empty_index_finds_nothing():
    index = QuestionIndex([])
    assert (index.find(["a"]).tolist(), index.earlier_copies().tolist()) == ([-1], [])


def test_planted_copies_are_found_among_thousands_and_nothing_else():
    draw = random.Random(1)
    words = ["".join(draw.choices("abcdefghijklmnop", k=5)) for _ in range(500)]
    originals = [" ".join(draw.sample(words, 9)) for _ in range(3000)]
    copies = [f"{text} please" for text in originals[:100]] + originals[100:110]
    found = QuestionIndex(originals + copies).earlier_copies().tolist()
    assert found == [-1] * 3000 + list(range(110))
