"""Turning the bytes of a user's file into text."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from evalcore.errors import InputError
from evalcore.tables.limits import MAX_TEXT_BYTES, check_file

BOM = "\ufeff"
_SAMPLE_BYTES = 1 << 16
_LEAST_CONFIDENCE = 0.1
_LEAST_FOR_CHINESE = 0.04
_UNICODE = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_WINDOWS = ["gb18030", "big5hkscs", "cp932", "cp949", "cp1251", "cp1252"]
_BEYOND_ASCII = re.compile(rb"[A-Za-z]{0,12}[\x80-\xff][@-~\x80-\xff]*")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_text(path: Path, *, encoding: str | None = None, limit: int = MAX_TEXT_BYTES) -> str:
    """Return the text of a small file, such as a suite or a prompt, with Unix line ends."""
    check_file(path, limit)
    text = decode(path, encoding or detect_encoding(path))
    return text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def decode(path: Path, encoding: str) -> str:
    """Return the whole file as it stands, byte-order mark and line ends included."""
    data = path.read_bytes()
    try:
        return data.decode(check_encoding(encoding))
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(f"{path}, line {line}: {undecodable(encoding)}") from None


def check_encoding(name: str) -> str:
    """Return Python's name for a text encoding."""
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"'{name}' is not an encoding such as utf-8, gbk or cp1252.") from None
    return codecs.lookup(name).name.removesuffix("-sig")


def undecodable(encoding: str) -> str:
    return f"the text is not valid {encoding}. Save the file as UTF-8, or name its `encoding:`."


def detect_encoding(path: Path, *, log: bool = False) -> str:
    """Return the file's encoding, judged from where it first departs from ASCII.

    A `log` is judged by its start alone, and a damaged byte there must not stop its reading.
    """
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
        wide = sample.startswith((b"\xff\xfe", b"\xfe\xff")) or 16 * sample.count(0) > len(sample)
        while sample and sample.isascii() and not wide and not log:
            sample = file.read(_SAMPLE_BYTES)
        sample += file.read(_SAMPLE_BYTES)
    if not wide:
        if _is_mostly_utf8(sample):
            return "utf-8"
        # The ASCII round them says nothing about the encoding, and only lowers the confidence.
        sample = b" ".join(_BEYOND_ASCII.findall(sample))

    import chardet

    guess = chardet.detect(sample, include_encodings=_UNICODE if wide else _WINDOWS)
    # A few Chinese words in a file of settings score low, but no other text scores as high.
    chinese = guess["encoding"] == "GB18030" and guess["confidence"] >= _LEAST_FOR_CHINESE
    if log and not (wide or chinese):
        return "utf-8"
    if not guess["encoding"] or not (chinese or guess["confidence"] >= _LEAST_CONFIDENCE):
        raise InputError(
            f"{path} is not UTF-8 text, and its encoding cannot be told for certain. "
            "Save it as UTF-8, or name its `encoding:`, such as gbk or cp1252."
        )
    return check_encoding(guess["encoding"])


def _is_mostly_utf8(sample: bytes) -> bool:
    """A damaged byte, or a character cut by the sample's end, makes no other encoding."""
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    valid = sample.decode("utf-8", "ignore")
    return len(valid) - len(valid.encode("ascii", "ignore")) >= 2 * (len(text) - len(valid))


def utf8_chunks(path: Path, encoding: str, size: int, start: int = 0) -> Iterator[bytes]:
    """Yield the file as UTF-8, from byte `start` of that form.

    What `encoding` cannot decode becomes a byte that is invalid in UTF-8 too, so that the
    parser reports it with its line.
    """
    with path.open("rb") as file:
        if encoding == "utf-8":
            file.seek(start)
            yield from iter(lambda: file.read(size), b"")
            return
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        while data := file.read(size):
            chunk = decoder.decode(data).encode().replace("\ufffd".encode(), b"\xff")
            if len(chunk) > start:
                yield chunk[start:]
            start = max(0, start - len(chunk))


def without_surrogates(text: str) -> str:
    """Replace each half of a broken character, which UTF-8 cannot hold, by U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
