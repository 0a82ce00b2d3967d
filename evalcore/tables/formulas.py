"""Keeping a spreadsheet program from running a CSV cell as a formula, reversibly."""

import re

import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = re.compile(r"[=+\-@\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
_GUARDED = r"^'[=+\-@\t\r]"
_QUOTATION = r"^'[=+\-@]+[0-9A-Za-z]*'"  # As in: '+' adds two numbers.


def guard(text: str) -> str:
    """Return a CSV cell that stays text, and that `unguard` and trimming turn back into `text`."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        return f" {text}" if re.match(_QUOTATION, f"'{text}") else f"'{text}"
    return f" {text}" if text.startswith("'") and re.match(_GUARDED, text) else text


def unguard(column: pa.Array) -> pa.Array:
    if not pc.any(pc.starts_with(column, "'")).as_py():
        return column
    guarded = pc.and_not(
        pc.match_substring_regex(column, _GUARDED), pc.match_substring_regex(column, _QUOTATION)
    )
    return pc.if_else(guarded, pc.utf8_slice_codeunits(column, 1), column)
