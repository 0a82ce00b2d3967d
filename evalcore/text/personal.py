"""Finding and masking personal data and secrets that have a recognisable form.

Names and street addresses have none, and are not found.
"""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, Literal, NamedTuple

Kind = Literal["secret", "email", "id_number", "card", "phone"]


class Finding(NamedTuple):
    kind: Kind
    start: int
    end: int


# One character for one, so that positions hold in the original text.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 32, 0xA0: 32}
_NEEDS_NARROWING = re.compile("[０-９Ａ-Ｚａ-ｚ＠＋－（：\u3000\xa0]")
_MANY_DIGITS = re.compile(r"[0-9](?:[ ().-]{0,2}[0-9]){6}")
# Scanning for these is several times quicker than the full pattern, and few texts hold one.
_SECRET_HINT = re.compile(
    r"sk-|k_|gh._|github_pat|glpat|hf_|xox|a[ks]ia|aiza|ltai|eyj|bearer|://|passw|key|secret|token|密"
)
PERSONAL_DATA_HINT = f"@|{_MANY_DIGITS.pattern}|{_SECRET_HINT.pattern}"
"""Matches, in RE2 too, the lower-case NFKC form of every text that holds a finding."""

_SECRET = re.compile(
    r"""-----BEGIN[A-Z ]{0,20}PRIVATE\ KEY-----[\w\s+/=:,\\]*(?:-----END[A-Z ]{0,32}-----)?
    | (?<![\w-])(?:
        sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,} | [sr]k_(?:live|test)_\w{16,} | gh[pousr]_\w{30,}
        | github_pat_\w{30,} | glpat-[\w-]{20,} | hf_[A-Za-z0-9]{30,} | xox[abeprs]-[\w-]{10,}
        | A[KS]IA[0-9A-Z]{16}\b | AIza[\w-]{35} | LTAI[A-Za-z0-9]{12,}
        | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,})
    | [Bb]earer\ (?P<bearer>(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{20,}=*)
    | ://[^\s:/@]{1,64}:(?P<login>[^\s/@]{3,128})@
    | (?i:password|passwd|api[ _-]?key|secret[ _-]?key|secret|access[ _-]?token|密码|密钥)
      ["']?\ ?(?:[:=]|是:?|为:?|is:?\ )\ ?["']?
      (?P<assigned>(?![\d-]{1,6}(?:char|digit|letter))(?=[!-~]{0,64}\d)[\w!@\#$%^&*+/=-]{6,})""",
    re.ASCII | re.VERBOSE,
)
_ACCENTED = "À-ÖØ-öø-ɏ"
_EMAIL = re.compile(
    rf"""(?<![\w{_ACCENTED}.%+-])[\w{_ACCENTED}.%+-]{{1,64}}+
    @(?:[A-Za-z0-9{_ACCENTED}-]{{1,63}}\.){{1,8}}[A-Za-z]{{2,24}}""",
    re.ASCII | re.VERBOSE,
)
# A tool call's arguments are JSON within a text, where an escape puts a letter before a number.
_START = r"(?=[\d(+])(?:(?<![0-9A-Za-z])(?<!\d\.)|(?<=\\[nrt])|(?<=\\u[0-9A-Fa-f]{4}))"
_END = r"(?![0-9A-Za-z]|\.\d)"
_CALLED = r"(?i:\ ?(?:number|no\.?|号码?))?\ ?(?:is|是|为)?\ ?[:\#]?\ ?"
_ID_NUMBER = re.compile(
    rf"""{_START}(?:
      [1-8]\d{{5}}\ ?(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])\ ?\d{{3}}[\dXx]  # China
    | (?<!-)(?!000|666|9)\d{{3}}-(?!00)\d\d-(?!0000)\d{{4}}(?!-)                            # US
    ){_END}
    | (?i:\bssn|social\ security|passport|身份证|护照){_CALLED}
      (?P<named>[A-Z]{{0,2}}\d(?:[ -]?\d){{6,16}}[\dXx]?){_END}""",
    re.ASCII | re.VERBOSE,
)
_CARD = re.compile(
    rf"""{_START}(?=[3-6]|2[2-7])(?:
      \d{{15,19}} | \d{{4}}([ -])(?:\d{{6}}\1\d{{5}} | \d{{4}}\1\d{{4}}\1\d{{4}}(?:\1\d{{3}})?)
    ){_END}""",
    re.ASCII | re.VERBOSE,
)
# A number that is called a card is masked although a slip of the finger broke its checksum.
_NAMED_CARD = re.compile(
    rf"(?i:card|卡){_CALLED}(?P<named>[3-6](?:[ -]?\d){{14,18}}){_END}", re.ASCII
)
_PHONE = re.compile(
    rf"""{_START}(?:
      (?:\(?(?:\+|00)?86\)?[ -]?)?1[3-9]\d[ -]?\d{{4}}[ -]?\d{{4}}            # Chinese mobile
    | 1[3-9]\d\.\d{{4}}\.\d{{4}}
    | (?:\(0\d{{2,3}}\)\ ?|0\d{{2,3}}[ -])[2-9]\d{{2,3}}[ -]?\d{{4}}          # Chinese landline
    | (?<!\d[+*/=])(?:\+?1[ .-]?)?(?:\([2-9]\d\d\)\ ?|[2-9]\d\d[.-])\d{{3}}[ .-]\d{{4}}  # US
    | (?<!\d\ )[2-9]\d\d\ [2-9]\d\d\ \d{{4}}(?!\ \d)
    | 07\d{{3}}\ \d{{3}}\ ?\d{{3}}                                            # UK mobile
    | (?<![)=+])\+[1-9](?:[ ().-]{{0,2}}\d){{9,14}}                           # international
    ){_END}
    | (?i:(?:phone|tel|mobile|cell|call|电话|手机)[^\d\n]{{0,16}}
      | (?:my\ number|(?:reach|text|contact)\ me|whatsapp|wechat|\b[wv]x|微信|座机|联系我|联系方式)
        [^\d\n]{{0,5}})
      (?P<named>\d(?:[ -]?\d){{9,11}}){_END}""",
    re.ASCII | re.VERBOSE,
)


def _passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_card(number: str) -> bool:
    # Sixteen digits may be followed by a security code rather than be the start of nineteen.
    return _passes_luhn(number) or (len(number) == 23 and _passes_luhn(number[:19]))


def _matches(
    kind: Kind, pattern: re.Pattern[str], text: str, accept: Callable[[str], bool] = bool
) -> Iterator[Finding]:
    for match in pattern.finditer(text):
        if accept(match[0]):
            # A named group marks the value within words that only announce it.
            yield Finding(kind, *match.span(match.lastgroup or 0))


def find_personal_data(text: str) -> list[Finding]:
    """Return the e-mail addresses, phone, identity and card numbers and keys, in text order."""
    if not text.isascii() and _NEEDS_NARROWING.search(text):
        text = text.translate(_NARROW)
    candidates: list[Finding] = []
    if _SECRET_HINT.search(text.lower()):
        candidates += _matches("secret", _SECRET, text)
    if "@" in text:
        candidates += _matches("email", _EMAIL, text)
    if _MANY_DIGITS.search(text):
        candidates += _matches("id_number", _ID_NUMBER, text)
        candidates += _matches("card", _CARD, text, _is_card)
        candidates += _matches("card", _NAMED_CARD, text)
        candidates += _matches("phone", _PHONE, text)
    findings: list[Finding] = []
    for found in sorted(candidates, key=lambda finding: (finding.start, -finding.end)):
        if not findings or found.start >= findings[-1].end:
            findings.append(found)
        elif found.end > findings[-1].end:
            findings[-1] = findings[-1]._replace(end=found.end)
    return findings


def mask(text: str, keep: Collection[str] = ()) -> str:
    """Return `text` with each finding but those to `keep` replaced by its kind, as in `[EMAIL]`."""
    parts, position = [], 0
    for kind, start, end in find_personal_data(text):
        if text[start:end] not in keep:
            parts += [text[position:start], f"[{kind.upper()}]"]
            position = end
    return "".join([*parts, text[position:]])


def mask_within(value: Any, keep: Collection[str] = ()) -> Any:
    """Return JSON-like data, such as a chat with its tool calls, with every value masked."""
    if isinstance(value, list):
        return [mask_within(each, keep) for each in value]
    if isinstance(value, dict):
        return {key: mask_within(each, keep) for key, each in value.items()}
    if isinstance(value, int) and (hidden := mask(str(value), keep)) != str(value):
        return hidden
    return mask(value, keep) if isinstance(value, str) else value
