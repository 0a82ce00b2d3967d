"""Turning the bytes of a user's file into text."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from evalcore.errors import InputError
from evalcore.tables.limits import MAX_TEXT_BYTES, check_file

BOM = "\ufeff"
_SAMPLE_BYTES = 1 << 16
_SURE, _LEAST_CONFIDENCE = 0.9, 0.03
_LEAST_IN_LOGS = 0.1  # A damaged byte among ASCII scores as high as a curly quote in cp1252.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030")
_LEGACY = ("big5hkscs", "cp932", "cp949", "cp1251", "cp1252")
# Long stretches of ASCII would outvote a few Chinese rows. Cutting by fours keeps UTF-32 in step.
_LONG_ASCII = re.compile(rb"([\x01-\x7f]{20})(?:[\x01-\x7f]{4})+([\x01-\x7f]{20})")
_FEW_CHARACTERS = 8
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")
_USUAL = re.compile(
    r"""\A[\0-\x7f\xa0¡£¥§©«®°±²³µ·»¼½¾¿×Ø÷àéɐ-ʯα-ωΔΣΩ–—‘’“”…€™]*\Z  # signs that stand alone
    | [a-z][ß-\u036f] | [À-\u02ff][a-z]{2}                      # a Latin word
    | [а-я]{3} | [α-ω]{3} | [\u05d0-\u064a]{3}                  # a word in another alphabet""",
    re.VERBOSE,
)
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


def detect_encoding(path: Path, *, log: bool = False, csv: bool = False) -> str:
    """Return the file's encoding, judged from where it first departs from ASCII.

    A `log` is judged by its start alone. Without good evidence the answer is UTF-8, so that the
    parser names the line that is not. Valid UTF-8 is doubted only in a `csv` file, which Excel
    saves as GBK in China: JSON and YAML are Unicode by definition.
    """
    with path.open("rb") as file:
        while (sample := file.read(_SAMPLE_BYTES)).isascii() and b"\0" not in sample:
            if log or not sample:
                return "utf-8"
        sample = _LONG_ASCII.sub(rb"\1\2", sample + file.read(_SAMPLE_BYTES))

    import chardet

    guess = chardet.detect(sample, include_encodings=_UNICODE + _LEGACY, no_match_encoding=None)
    name, confidence = check_encoding(guess["encoding"] or "utf-8"), guess["confidence"]
    if not log and (name in _LEGACY or (csv and name == "utf-8")):
        _refuse_if_also_gbk(path, sample, name)
    if confidence >= _SURE:
        return name
    # One stray byte makes UTF-8 invalid, and a word or two of GBK pass for other letters.
    rivals = ["utf-8"] if name == "gb18030" else ["utf-8", "gb2312"]
    doubtful = confidence < (_LEAST_IN_LOGS if log else _LEAST_CONFIDENCE)
    return "utf-8" if doubtful or any(_mostly_fits(sample, rival) for rival in rivals) else name


def _refuse_if_also_gbk(path: Path, sample: bytes, name: str) -> None:
    """A word or two are too little to tell by: `什么` in GBK is even valid UTF-8, for `ʲô`."""
    try:
        text, chinese = sample.decode(name), sample.decode("gbk")
    except UnicodeDecodeError:
        return
    # The longer sequences of UTF-8, as for Chinese, hardly arise by chance.
    if name == "utf-8" and max(text) >= "\u0800":
        return
    one, other = ("".join(_BEYOND_ASCII.findall(reading)) for reading in (text, chinese))
    usual = name in ("utf-8", "cp1252") and _USUAL.search(text)
    if not usual and 0 < len(set(other)) <= _FEW_CHARACTERS:
        raise InputError(
            f"{path} has too little text to tell its encoding by: it holds {one[:20]!r} if it is "
            f"{name}, and {other[:20]!r} if it is gbk. Name its `encoding:`, or save it as UTF-8 "
            "with a byte-order mark."
        )


def _mostly_fits(sample: bytes, encoding: str) -> bool:
    sound = sample.decode(encoding, "ignore")
    stray = len(sample) - len(sound.encode(encoding))
    return 2 * stray <= len(sound) - len(sound.encode("ascii", "ignore"))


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
    """Join the halves of a character, which UTF-8 cannot hold. A lone half becomes U+FFFD."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
