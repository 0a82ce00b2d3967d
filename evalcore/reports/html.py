"""The Jinja environment, stylesheet and script that HTML reports and web pages share."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import (
    BytecodeCache,
    Environment,
    FileSystemBytecodeCache,
    FileSystemLoader,
    StrictUndefined,
)
from markupsafe import Markup, escape

from evalcore.reports import charts, numbers
from evalcore.reports.diffs import text_diff
from evalcore.reports.excerpts import one_line, printable

TEMPLATES = Path(__file__).with_name("templates")
STATIC = Path(__file__).with_name("static")

_FILTERS: list[Any] = [
    numbers.count,
    numbers.counted,
    numbers.moment,
    numbers.money,
    numbers.number,
    numbers.p_value,
    numbers.percent,
    numbers.score,
    numbers.seconds,
    numbers.signed,
    one_line,
    printable,
]


@cache
def environment(*folders: Path) -> Environment:
    """Return an autoescaping environment that looks in `folders`, then in the shared templates."""
    jinja = Environment(
        loader=FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_compiled_templates(),
    )
    jinja.filters["with_code"] = _with_code
    jinja.filters.update({function.__name__: function for function in _FILTERS})
    jinja.globals.update(
        charts=charts,
        numbers=numbers,
        interval=numbers.interval,
        diff_pieces=text_diff,
        asset=_asset,
        asset_hash=_asset_hash,
    )
    return jinja


def _compiled_templates() -> BytecodeCache | None:
    """Return the user's private cache: compiling takes longer than all else in a small report."""
    try:
        return FileSystemBytecodeCache(pattern="evalcore-%s.cache")
    except (OSError, RuntimeError):  # There is no temporary folder that is ours alone.
        return None


def render(template: str, /, **context: Any) -> Markup:
    return Markup(environment().get_template(template).render(context))


def _with_code(sentence: str) -> Markup:
    """Set what stands between backticks as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


@cache
def _asset(name: str) -> Markup:
    return Markup((STATIC / name).read_text(encoding="utf-8"))


def _asset_hash(name: str) -> str:
    """Return the source by which a Content-Security-Policy allows this asset inline."""
    return f"'sha256-{b64encode(sha256(_asset(name).encode()).digest()).decode()}'"
