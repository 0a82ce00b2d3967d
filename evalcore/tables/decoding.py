"""Turning the bytes of a user's file into text."""

from pathlib import Path

from evalcore.errors import InputError


def read_text(path: Path, *, encoding: str | None = None) -> str:
    """Return the text of a small file, such as a suite or a prompt."""
    try:
        return path.read_text(encoding=encoding or "utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
