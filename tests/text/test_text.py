import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore.text.language import detect_language
from evalcore.text.normalize import normalize
from evalcore.text.sentences import split_sentences
from evalcore.text.tokens import tokenize


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("３０天", "30天"),
        ("30 天。", "30天"),
        ("Paris.", "paris"),
        ("**Paris**", "paris"),
        ("1,000,000", "1000000"),
        ("the U.S.", "The US"),
        ("Cafe\u0301", "café"),
        ("zero\u200bwidth", "zerowidth"),
        ("well-known", "well known"),
        ("\u22125", "-5"),
    ],
)
def test_spellings_of_one_text_are_equal(one, other):
    assert normalize(one) == normalize(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("3.5", "35"),
        ("-5", "5"),
        ("温度是-5度", "温度是5度"),
        (".5", "5"),
        ("C++", "C"),
        ("x < 5", "x > 5"),
        ("2*3", "2/3"),
        ("$5", "€5"),
        ("100，200", "100200"),
        ("👍", "👎"),
    ],
)
def test_different_meanings_stay_apart(one, other):
    assert normalize(one) != normalize(other)


def test_tokens_are_words_numbers_and_chinese_characters():
    assert tokenize("iPhone15在3-5天内, $3.50!") == [
        *["iphone15", "在", "3", "5", "天", "内", "$", "3.50"]
    ]
    assert tokenize("\ud83d \x00") == []


@given(st.text(alphabet="ab1 .,-+#*/$'\n", max_size=30))
def test_the_ascii_path_agrees_with_the_general_one(text):
    assert tokenize(text) == tokenize(text + " é")[:-1]


@pytest.mark.parametrize(
    "sentences",
    [
        ["七天内可退货。", "运费3.5元！", "不含包装"],
        ["他说：“可以退。”", "真的吗?", "是的"],
        ["Dr. Lee paid $3.50 at example.com. ", "Really?! ", "Yes."],
        [
            "Bring ID, e.g. a passport, by Jan. 5. ",
            "J. K. Rowling lives in the U.K. ",
            "She writes.",
        ],
        ["Steps:\n", "1. Open the app.\n", "2. Tap Orders"],
    ],
)
def test_sentences(sentences):
    assert split_sentences("".join(sentences)) == [sentence.strip() for sentence in sentences]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("How do I return it?", "en"),
        ("Paris", "en"),
        ("Who founded Los Angeles and El Paso in the west?", "en"),
        ("What does 退货 mean in this policy?", "en"),
        ("怎么退货？", "zh"),
        ("iPhone 15 Pro Max 有货吗", "zh"),
        ("运行 `pip install the package from the index` 即可", "zh"),
        ("返品はできますか", "other"),
        ("Как вернуть товар?", "other"),
        ("¿Cuál es la política de devoluciones?", "other"),
        ("42", "unknown"),
    ],
)
def test_language(text, language):
    assert detect_language(text) == language
