"""Reading the numbers in a text, written in digits or in English or Chinese words."""

import re
from decimal import Decimal

from text_to_num import alpha2digit

from evalcore.text.tokens import fold

_SCALES = {
    **{"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12},
    **{"百": 100, "千": 10**3, "万": 10**4, "百万": 10**6, "千万": 10**7, "亿": 10**8},
    "万亿": 10**12,
}
_NUMBER = re.compile(
    r"""(?P<minus>(?:(?<![\w)%-])|(?<=[是为下到至约于])(?<!\d.))-[$¥€£]?|负|零下)?
    (?P<digits>\d{1,3}(?:,\d{3}(?!\d))+(?:\.\d+)? | \d+(?:\.\d+)? | (?<![\w.])\.\d+)
    (?:e(?P<exponent>[-+]?\d{1,3})\b)?
    (?:\ ?(?P<scale>(?:thousand|[mb]illion|trillion)\b|万亿|[百千]万|[万亿]|[百千](?![克米瓦卡分])))?""",
    re.VERBOSE,
)
_LAST_DIGIT = re.compile(r"(?s).*\d")
_TAIL = 48
_FRACTION = re.compile(
    r"(?<![\d/.])(-?\d{1,9})/([1-9]\d{0,8})$|\\frac\{(-?\d{1,9})\}\{([1-9]\d{0,8})$"
)
_NUMERAL = "[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]{0,20}(?:点[零一二三四五六七八九]+)?"
_UNIT = (
    "天|日|号|周|星期|月|年|小时|分钟|秒|工作日|元|块|角|美元|折|倍|岁|公[里斤]|千克|斤|克|米|度"
)
_COUNTER = "个|件|次|位|名|人|张|台|条|种|只|本|层|章|部|项|点"
# Numerals are also parts of ordinary words (一般, 十分, 一个), so one counts only before a unit.
_CHINESE_NUMBER = re.compile(
    rf"(?<![\d百千万亿几数])(?:(?<=第){_NUMERAL}|百分之{_NUMERAL}"
    rf"|(?!一(?:块|度)){_NUMERAL}(?=个?(?:{_UNIT}))"
    rf"|(?![一两](?:{_COUNTER}|\W|$)|两(?!.)){_NUMERAL}(?={_COUNTER}|\W|$))"
)
_LONE_NUMERAL = re.compile(rf"(?<![统唯万单之])[一两](?={_COUNTER}|\W|$)")


def _from_chinese(match: re.Match[str]) -> str:
    from cn2an import cn2an  # Slow to import, and most texts use digits.

    numeral = match[0].removeprefix("百分之")
    try:
        value = Decimal(str(cn2an(numeral, "smart")))
    except (ValueError, KeyError):
        return match[0]
    return f"{value.normalize():f}" + ("%" if numeral != match[0] else "")


def with_digits(text: str) -> str:
    """Return `text` with number words as digits. A lone `one` or `一个` is rarely a count, and stays."""
    if not text.isascii():
        text = _CHINESE_NUMBER.sub(_from_chinese, text)
    return str(alpha2digit(text, "en", threshold=2))


def _value(match: re.Match[str]) -> Decimal:
    value = Decimal(f"{match['digits'].replace(',', '')}e{match['exponent'] or 0}")
    if match["scale"]:
        value *= _SCALES[match["scale"]]
    return -value if match["minus"] else value


def _fold(text: str) -> str:
    # A Chinese comma separates numbers; folded, it would group thousands.
    return fold(text.replace("，", " "))


def find_numbers(text: str) -> list[Decimal]:
    """Return every number in order. `1,200`, `1.2千` and `twelve hundred` are the same."""
    return [_value(match) for match in _NUMBER.finditer(with_digits(_fold(text)))]


def last_number(text: str) -> Decimal | None:
    """Return the last number in digits or, if there is none, the last one in words."""
    text = _fold(text)
    if text.isdecimal():
        return Decimal(text)
    found = _LAST_DIGIT.match(text)
    if not found:
        text = alpha2digit(_LONE_NUMERAL.sub(_from_chinese, with_digits(text)), "en", threshold=0)
        if not (found := _LAST_DIGIT.match(text)):
            return None
    end = found.end()
    start = text.rfind(" ", 0, end) + 1
    if "/" in text[start:end] or "{" in text[start:end]:
        if fraction := _FRACTION.search(text, max(start, end - _TAIL), end):
            above, below = filter(None, fraction.groups())
            return Decimal(above) / Decimal(below)
    *_, last = _NUMBER.finditer(text, start)
    return _value(last)
