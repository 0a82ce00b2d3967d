"""Checks on numbers, dates and names, which entailment models read carelessly."""

import re
from decimal import Decimal
from functools import lru_cache

from evalcore.scorers.local.wording import Wording, wording
from evalcore.text.numbers import find_numbers, with_digits

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {month[:3]: number for number, month in enumerate(_MONTHS.split(), 1)}
_MONTH = re.compile(
    rf"\b(?:{'|'.join(month for month in _MONTHS.split() if month != 'may')}"
    rf"|(?:{'|'.join(_MONTH_NUMBERS)}|sept)(?=\.? \d)|(?<=\d )may)\b"
)
_CLOCK = re.compile(r"\b(\d{1,2})(:\d\d)? ?([ap])\.?m\b|(下午|晚上)(\d{1,2})")
# Each unit's dimension, and its size in that dimension's smallest unit.
_UNITS = {
    **dict.fromkeys(["minute", "分钟"], ("time", 1)),
    **dict.fromkeys(["hour", "小时"], ("time", 60)),
    **dict.fromkeys(["day", "天", "工作日", "自然日"], ("time", 1440)),
    **dict.fromkeys(["week", "周", "星期"], ("time", 7 * 1440)),
    **dict.fromkeys(["month", "个月"], ("time", 30 * 1440)),
    **dict.fromkeys(["year", "年"], ("time", 360 * 1440)),
    **dict.fromkeys(["$", "€", "£", "¥", "dollar", "euro", "yuan", "元", "块"], ("money", 1)),
    **dict.fromkeys(["美元", "欧元"], ("money", 1)),
    **dict.fromkeys(["%", "percent"], ("share", 1)),
    "折": ("discount", 1),
}
_AMOUNT = r"(?<![\d.,])\d(?:[\d,.]{0,20}\d)?(?: ?(?:[mb]illion|万|亿))?"
_QUANTITY = re.compile(
    rf"([$€£¥]) ?({_AMOUNT})|({_AMOUNT}(?: ?(?:-|–|~|to|and|or|至|到) ?{_AMOUNT})?)[ -]?个??"
    rf"(?:business |working |calendar )?({'|'.join(map(re.escape, _UNITS))})"
)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]+|(?<=[\u3400-\u9fff]) ?[A-Z][A-Za-z]+")
_FIRST_YEAR = 1000
_ROUNDED = re.compile(
    r"(?:\b(?:about|around|roughly|approximately|nearly|almost)|大约|约|将近) ?[$€£¥]? ?\d"
    r"|\d0s\b|左右"
)
_LOOSE_SEPARATOR = re.compile(r"(?<=\d) ?([.,]) (?=\d)")

Quantity = tuple[str, Decimal]


def _to_24_hours(time: re.Match[str]) -> str:
    hour = int(time[1] or time[5]) % 12 + (0 if time[3] == "a" else 12)
    return f"{hour}{time[2] or ''}"


@lru_cache(maxsize=4096)
def _figures(text: str) -> dict[Decimal, frozenset[Quantity]]:
    """Return each number in `text`, months included, with the quantities that it stands for."""
    text = with_digits(text)
    text = _MONTH.sub(lambda month: f"{_MONTH_NUMBERS[month[0][:3]]}", text)
    text = _CLOCK.sub(_to_24_hours, text).replace(":00", "")
    figures: dict[Decimal, frozenset[Quantity]] = dict.fromkeys(find_numbers(text), frozenset())
    for currency, price, amounts, unit in _QUANTITY.findall(text):
        dimension, size = _UNITS[currency or unit]
        for number in find_numbers(price or amounts):
            if not (unit == "年" and number > _FIRST_YEAR):
                figures[number] = figures.get(number, frozenset()) | {(dimension, number * size)}
    return figures


def _quantities(text: str) -> frozenset[Quantity]:
    return frozenset().union(*_figures(text).values())


def missing_numbers(claim: str, *sources: str) -> list[Decimal]:
    """Return the claim's numbers that no source has. `2 weeks` is found in `14 days`."""
    # Text that went through a tokeniser may have `23, 768`, which can also be two numbers.
    sources = (*sources, *{_LOOSE_SEPARATOR.sub(r"\1", source) for source in sources})
    return [
        number
        for number, meanings in _figures(claim).items()
        if not any(_holds(source, number, meanings) for source in sources)
    ]


def _holds(source: str, number: Decimal, meanings: frozenset[Quantity]) -> bool:
    there = _figures(source).get(number)
    # 30 days is not 30 months, but a bare 30 may be either.
    return bool(meanings & _quantities(source)) or (there is not None and not (meanings and there))


def conflicting_numbers(claim: str, evidence: str, *others: str) -> list[Decimal]:
    """Return the evidence's amounts or years in whose place the claim has others of their kind.

    Bare counts never conflict, since they may count different things, nor do rounded figures.
    """
    if _ROUNDED.search(with_digits(claim)):
        return []
    unfounded = missing_numbers(claim, evidence, *others)
    kinds = {kind for number in unfounded for kind in _kinds(number, claim)}
    return [
        number for number in missing_numbers(evidence, claim) if kinds & _kinds(number, evidence)
    ]


def _kinds(number: Decimal, text: str) -> set[str]:
    dimensions = {dimension for dimension, _ in _figures(text)[number]}
    return dimensions or ({"year"} if _FIRST_YEAR < number < 2100 else set())


def missing_names(claim: str, *sources: Wording) -> list[str]:
    """Return the capitalised words, other than a sentence's first, that no source has."""
    if sources[0].chinese and not wording(claim).chinese:
        return []  # The source would have them in Chinese.
    names = dict.fromkeys(name.strip() for name in _NAME.findall(claim))
    known = frozenset().union(*(source.stems for source in sources))
    return [name for name in names if not wording(name).terms <= known]
