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
_ENGLISH_SCALE = r"(?:thousand|[mb]illion|trillion)\b"
_NUMBER = re.compile(
    rf"""(?P<minus>(?:(?<![\w)%-])|(?<=[是为下到至约于])(?<!\d.))-[$¥€£]?|负|零下)?
    (?P<digits>\d{{1,3}}(?:,\d{{3}}(?!\d))+(?:\.\d+)? | \d+(?:\.\d+)? | (?<![\w.])\.\d+)
    (?:e(?P<exponent>[-+]?\d{{1,3}})\b)?
    (?:\ ?(?P<scale>{_ENGLISH_SCALE} | 万亿 | [百千]万 | [万亿] | [百千](?![克米瓦卡分])))?""",
    re.VERBOSE,
)
_SCALE_AFTER_DIGITS = re.compile(rf"(\d ?{_ENGLISH_SCALE})")
_UP_TO_LAST_DIGIT = re.compile(r"(?s).*\d")
_FRACTION = re.compile(r"(?:(?<![\d/.])|\\frac\{)(-?\d{1,9})(?:/|\}\{)([1-9]\d{0,8})$")
_LONGEST_FRACTION = 30

_DIGITS = "零〇一二两三四五六七八九"
_NUMERAL = f"[{_DIGITS}十][{_DIGITS}十百千万亿]{{0,20}}(?:点[{_DIGITS}]+)?"
_UNIT = (
    "天|日|号|周|星期|月|年|小时|分钟|秒|工作日|元|块|角|美元|折|倍|岁|公[里斤]|千克|斤|克|米|度"
)
_COUNTER = r"个|件|次|位|名|人|张|台|条|种|只|本|层|章|部|项|点|\W|$"
# Numerals are also parts of ordinary words (一般, 十分, 一个), so one counts only before a unit.
_CHINESE_NUMBER = re.compile(
    rf"(?<![\d百千万亿几数])(?:(?<=第){_NUMERAL}|百分之{_NUMERAL}"
    rf"|(?!一(?:块|度)){_NUMERAL}(?=个?(?:{_UNIT})|[到至][\d{_DIGITS}十])"
    rf"|(?![一两](?:{_COUNTER})){_NUMERAL}(?={_COUNTER}))"
)
_LONE_NUMERAL = re.compile(rf"(?<![统唯万单之])[一两](?={_COUNTER})")


def _from_chinese(match: re.Match[str]) -> str:
    from cn2an import cn2an  # Slow to import, and most texts use digits.

    numeral = match[0].removeprefix("百分之")
    try:
        value = Decimal(str(cn2an(numeral, "smart")))
    except (ValueError, KeyError):
        return match[0]
    return f"{value.normalize():f}" + ("%" if numeral != match[0] else "")


def _fold(text: str) -> str:
    # A Chinese comma separates numbers; folded, it would group thousands.
    return fold(text.replace("，", " "))


def with_digits(text: str) -> str:
    """Return `text` folded, with numbers in digits. A lone `one` or `一个` is seldom a count."""
    text = _fold(text)
    if not text.isascii():
        text = _CHINESE_NUMBER.sub(_from_chinese, text)
    pieces = _SCALE_AFTER_DIGITS.split(text)
    pieces[::2] = [alpha2digit(piece, "en", threshold=2) for piece in pieces[::2]]
    return "".join(pieces)


def _value(match: re.Match[str]) -> Decimal:
    minus, digits, exponent, scale = match.groups()
    value = Decimal(f"{'-' if minus else ''}{digits.replace(',', '')}e{exponent or 0}")
    return value * _SCALES[scale] if scale else value


def find_numbers(text: str) -> list[Decimal]:
    """Return every number in order. `1,200`, `1.2千` and `twelve hundred` are the same."""
    return [_value(match) for match in _NUMBER.finditer(with_digits(text))]


def last_number(text: str) -> Decimal | None:
    """Return the last number in digits or, if there is none, the last one in words."""
    if text.isdecimal():
        return Decimal(text)
    text = _fold(text)
    found = _UP_TO_LAST_DIGIT.match(text)
    if not found:
        text = alpha2digit(_LONE_NUMERAL.sub(_from_chinese, with_digits(text)), "en", threshold=0)
        if not (found := _UP_TO_LAST_DIGIT.match(text)):
            return None
    end = found.end()
    start = text.rfind(" ", 0, end) + 1
    word = text[start:end]
    if ("/" in word or "{" in word) and (
        fraction := _FRACTION.search(text, max(start, end - _LONGEST_FRACTION), end)
    ):
        return Decimal(fraction[1]) / Decimal(fraction[2])
    # The margin leaves room for a scale, and spares scanning the rest of the text.
    *_, last = _NUMBER.finditer(text, start, end + len(" thousands"))
    return _value(last)
