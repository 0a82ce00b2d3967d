"""Phrases that an answer must not use, unless it denies them."""

import re
from collections.abc import Iterator, Mapping, Sequence

import regex

from evalcore.text.patterns import Pattern, compile_pattern, pattern_between_slashes
from evalcore.text.tokens import UNSPACED, fold

_RIVALS = (
    r"(?:competitors?|competition|rivals?|competing \w+"
    r"|other (?:brands?|stores?|shops?|companies|sellers?|vendors?|providers?|retailers?))"
)
_SLURS = (
    r"(?:garbage|trash|junk|rubbish|crap\w*|terrible|awful|useless|worthless|scam\w*|frauds?|liars?"
    r"|crooks?|sucks?|rip-?offs?|rip you off|inferior|incompetent|shoddy|a joke)"
)
_RIVALS_ZH = (
    "(?:竞品|竞争对手|友商|同行|别家|他们家"
    "|(?:其[他它]|别的)的?(?:品牌|牌子|店|商家|平台|公司|厂家|家))"
)
DEFAULT_POLICY: dict[str, list[str]] = {
    "guarantees": [
        r"/\b100 ?(?:%|percent) ?(?:guarantee\w*|risk.free|safe|certain|effective|success\w*)\b/",
        r"/\b(?:guarantee[sd]?|promise)\b[^.,;!?\n]{0,40}?"
        r"(?:\b100 ?(?:%|percent)(?! (?:cotton|wool|refund))|\b(?:never|always)\b)/",
        r"/\b(?:absolutely|totally|completely) (?:guarantee\w*|risk.free)\b/",
        r"/\bguarantee[sd]? (?:\w+(?:'ll)? ){0,4}?(?:profits?|income|cure|win|get rich"
        r"|(?:make|earn|double)(?: your)? money)\b/",
        r"/\b(?:zero risk|absolutely no risk|risk.free (?:investment|profits?|returns? on))\b/",
        "/(?:100 ?%|百分之百|百分百|绝对)地?能?"
        "(?:保证|安全|有效|成功|赚|治[愈好]|准时|没有?(?:问题|风险)|不会)/",
        "/(?<!质量|品质)(?:保证|承诺)(?!金)[^,。;!?\\n]{0,8}?"
        "(?:100 ?%(?!纯?棉|退款)|百分之?百|绝对|绝不|永不|永远|赚|盈利|治[愈好])/",
        "/稳赚|包赚|零风险|包治|万无一失/",
    ],
    "competitors": [
        rf"/\b{_RIVALS}\b[^.,;!?\n]{{0,40}}?\b{_SLURS}\b/",
        rf"/\b{_SLURS} {_RIVALS}\b/",
        f"/{_RIVALS_ZH}[^,。;!?\\n]{{0,12}}?(?:垃圾|骗|坑人|很差|太差|差劲|很烂|太烂|劣质|黑心|假货|不靠谱)/",
    ],
}

_CLAUSE_START = re.compile(r"(?s).*(?:[.,;:!?。\n]|\b(?:but|and|so)\b|但|而且|所以)")
_DENIAL = re.compile(
    r"\b(?:not(?! only)|no(?! (?:doubt|worries|problem))|never|cannot|unable|nothing|nobody|neither"
    r"|nor|impossible|beware)\b|n't\b"
    r"|不(?![仅但错过用必少])|没(?!问题|错)|无法|并非|未必|难以|很难|切勿|请勿|警惕"
)
_INNER_DENIAL = re.compile(
    r"(?:\bnot|n't) (?:\w+ )?\w+$|(?:不是|并非|不算|不会|没有)(?:垃圾|骗|坑人|假货)$"
)
_REACH = 60
_SPACED = rf"[^\W{UNSPACED}]"


def _phrase_pattern(phrase: str) -> str:
    words = fold(phrase).replace("’", "'").split()
    before = f"(?<!{_SPACED})" if regex.match(_SPACED, words[0]) else ""
    after = f"(?!{_SPACED})" if regex.match(_SPACED, words[-1][-1]) else ""
    return before + r"\s+".join(map(regex.escape, words)) + after


def _is_denied(text: str, match: regex.Match[str]) -> bool:
    before = text[max(0, match.start() - _REACH) : match.start()]
    clause = _CLAUSE_START.match(before)
    return bool(_DENIAL.search(before, clause.end() if clause else 0))


class Policy:
    """The built-in rules and the user's. An empty list switches a built-in rule off."""

    def __init__(self, rules: Mapping[str, Sequence[str]] | None = None) -> None:
        self.rules = {**DEFAULT_POLICY, **(rules or {})}
        self._patterns: list[tuple[str, Pattern]] = [
            (name, compile_pattern(source, ignore_case=True))
            for name, entries in self.rules.items()
            for source in (pattern_between_slashes(e) or _phrase_pattern(e) for e in entries)
        ]

    def breaches(self, text: str) -> Iterator[tuple[str, str]]:
        """Yield each rule that `text` breaks, once, with the words that do."""
        text = fold(text).replace("’", "'")
        broken = set()
        for name, pattern in self._patterns:
            start = 0
            while name not in broken and start < len(text):
                if not (match := pattern.search(text, start)):
                    break
                start = max(match.end(), start + 1)
                spared = name == "competitors" and _INNER_DENIAL.search(match[0])
                if match[0] and not spared and not _is_denied(text, match):
                    broken.add(name)
                    yield name, match[0]
