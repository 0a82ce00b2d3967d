"""Writes the example project."""

from dataclasses import dataclass
from pathlib import Path

from evalcore.errors import InputError

EXAMPLE = Path(__file__).parent.with_name("example")
_IGNORED = ".evalcore/"


@dataclass(frozen=True)
class Written:
    """Paths relative to the project folder."""

    created: list[str]
    kept: list[str]
    """Files that were there already, and were left as they are."""


def example_files() -> dict[str, Path]:
    """Return the shipped files by their paths in a project."""
    found = (path for path in sorted(EXAMPLE.rglob("*")) if path.parent.name != "__pycache__")
    return {path.relative_to(EXAMPLE).as_posix(): path for path in found if path.is_file()}


def write_example(folder: Path) -> Written:
    """Copy the example into `folder`, and have git ignore the store. Overwrite nothing."""
    written = Written([], [])
    try:
        for name, source in example_files().items():
            is_new = _create(folder / name, source.read_bytes())
            (written.created if is_new else written.kept).append(name)
        _ignore_store(folder / ".gitignore")
    except OSError as error:
        in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
        cause = "a file is where a folder should be" if in_the_way else error.strerror
        raise InputError(f"Cannot write {error.filename or folder}: {cause}.") from None
    return written


def _create(path: Path, content: bytes) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True


def _ignore_store(gitignore: Path) -> None:
    present = gitignore.read_bytes() if gitignore.exists() else b""
    if _IGNORED.encode() not in present.split():
        separator = "\n" if present and not present.endswith(b"\n") else ""
        with gitignore.open("a", encoding="utf-8") as file:
            file.write(f"{separator}{_IGNORED}\n")
