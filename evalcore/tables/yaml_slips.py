"""The slips that people make in YAML, which its parsers report in riddles."""

import re

_AS_SPACE = re.compile(r"^[ \xa0\u3000-]+|(?<=:)\xa0+", re.MULTILINE)
_SLIPS = {
    "remove the Markdown code fence": re.compile(r"\s*```"),
    "indent with spaces, not tabs": re.compile(r" *\t"),
    "follow a key with a plain colon and a space, not with ：": re.compile(r"[ -]*\w+："),
}


def with_plain_spaces(text: str) -> str:
    """Mend the no-break and wide spaces of pasted text, where YAML needs a plain one."""
    if text.isascii():
        return text
    return _AS_SPACE.sub(lambda found: found[0].translate({0xA0: " ", 0x3000: "  "}), text)


def explain_yaml(text: str, line: int, problem: str | None) -> str:
    """Return the cause of a parser's `problem` on `line`, counted from 1."""
    # A parser often stumbles only on the line after the slip.
    near = text.split("\n", line)[max(0, line - 2) : line]
    causes = (cause for cause, slip in _SLIPS.items() if any(map(slip.match, near)))
    return f"not valid YAML: {next(causes, problem)}"
