"""Splitting Chinese and English text into sentences."""

import re

_CLOSERS = r"""["'”’」』）)\]】》*]*+"""
_END = re.compile(
    rf"""\n
    | [。！？][。！？!?]*+{_CLOSERS}
    | (?<![!?])[!?]++{_CLOSERS}(?:(?=\s|$|[\u3400-\u9fff]))
    | (?P<stop>(?<!\.)\.++){_CLOSERS}(?=\s|$|[\u3400-\u9fff])""",
    re.VERBOSE,
)
_LIST_MARKER = re.compile(r"\s*(?:[-*#>]+ *)?\(?(?:\d{1,2}|[A-Za-z])")
_LAST_WORD = re.compile(r"[\w.]*$", re.ASCII)
_NEXT_CHARACTER = re.compile(r"\s*(\S?)")
_INITIALS = re.compile(r"[A-Z]|(?:[A-Za-z]\.)+[A-Za-z]")
_NEVER_LAST = re.compile(r"mr|mrs|ms|dr|prof|st|mt|vs|cf|e\.g|i\.e|gen|gov|sen|rev|lt|col|capt")
_SHORTENED = re.compile(
    r"etc|inc|ltd|co|corp|jr|sr|no|vol|fig|approx|dept|est|al|min|max|oz|lb|ft|pp"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
)
_OPENS_SENTENCE = re.compile(r"\s+(?:The|This|That|It|We|You|He|She|They|I|If|In|But|Please)\b")


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text` with their closing marks. A line break ends one too."""
    sentences, start = [], 0
    for end in _END.finditer(text):
        if end["stop"] and not _is_full_stop(text, start, end):
            continue
        sentences.append(text[start : end.end()])
        start = end.end()
    sentences.append(text[start:])
    return [sentence.strip() for sentence in sentences if any(map(str.isalnum, sentence))]


def _is_full_stop(text: str, start: int, end: re.Match[str]) -> bool:
    stop = end.start()
    if stop - start < 12 and _LIST_MARKER.fullmatch(text, start, stop):
        return False
    word = _LAST_WORD.findall(text[max(start, stop - 12) : stop])[0]
    if _NEVER_LAST.fullmatch(word.lower()):
        return False
    if _INITIALS.fullmatch(word):
        return bool(_OPENS_SENTENCE.match(text, end.end()))
    if _SHORTENED.fullmatch(word.lower()) or len(end["stop"]) > 1:
        following = _NEXT_CHARACTER.match(text, end.end())
        return bool(following and not (following[1].islower() or following[1].isdigit()))
    return True
