"""What a run's answers depend on: the target's settings, its files, and the code's versions."""

import hashlib
import os
import platform
import subprocess
import uuid
import weakref
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from evalcore.errors import InputError
from evalcore.runs.manifest import Source
from evalcore.settings.credentials import MAY_HOLD_A_KEY
from evalcore.settings.endpoint import Limits
from evalcore.settings.suite import Suite
from evalcore.settings.targets import HttpTarget, ModelTarget, Prompted, PythonTarget
from evalcore.store.cache import content_key
from evalcore.tables.decoding import read_text

_NOT_PART_OF_A_REQUEST = {
    *Limits.model_fields,
    "price",
    "batch",
    "batch_size",
    "api_key_env",
    "system_file",
    "prompt_file",
    "inputs_per_request",
}
_marks: dict[int, str] = {}
_PROMPT_SUFFIXES = (".md", ".txt", ".j2", ".jinja", ".jinja2", ".prompt")
_LARGEST_PROMPT_BYTES = 100_000


def files_under(path: Path) -> Iterator[Path]:
    """Yield a file, or the files in a folder, without hidden ones and editors' leftovers."""
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        litter = child.name.startswith((".", "~$", "__pycache__")) or child.name.endswith("~")
        if not litter and (child.is_file() or (child.is_dir() and not child.is_symlink())):
            yield from files_under(child)


def read_sources(suite: Suite, project_folder: Path) -> dict[str, Source]:
    target = suite.target
    prompts = (target.system_file, target.prompt_file) if isinstance(target, Prompted) else ()
    sources = {}
    for named in suite.target_sources():
        if not named.exists():
            raise InputError(f"{named}, which the suite names, does not exist.")
        for path in files_under(named):
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()[:32]
            name = path.relative_to(project_folder) if path.is_relative_to(project_folder) else path
            text = read_text(path) if path in prompts else _application_prompt(path, project_folder)
            sources[name.as_posix()] = Source(digest=digest, text=text)
    return sources


def _application_prompt(path: Path, project_folder: Path) -> str | None:
    """Return the text of a watched file in prompts/. Other files may hold a key."""
    is_prompt = path.is_relative_to(project_folder / "prompts") and path.suffix in _PROMPT_SUFFIXES
    if not is_prompt or path.stat().st_size > _LARGEST_PROMPT_BYTES:
        return None
    return path.read_text(encoding="utf-8-sig", errors="replace")


def target_key(suite: Suite, sources: dict[str, Source]) -> str:
    """Return a digest of all that decides how the target answers a given sample."""
    target = suite.target
    identity = target.model_dump(mode="json", exclude=_NOT_PART_OF_A_REQUEST)
    if isinstance(target, ModelTarget):
        identity["base_url"] = target.url()
    if isinstance(target, HttpTarget):  # A variable may choose the host, say. A key may rotate.
        choices = (name for name in target.http.variables() if not MAY_HOLD_A_KEY.search(name))
        identity["variables"] = {name: os.environ.get(name) for name in choices}
    if isinstance(target, PythonTarget) and not isinstance(target.python, str):
        identity["function"] = _mark_of(target.python)
    return content_key(identity, {name: source.digest for name, source in sources.items()})


def _mark_of(function: object) -> str:
    """Name a live function, which has no file to compare and may close over anything."""
    owner = getattr(function, "__self__", function)  # A bound method is made anew at each use.
    if id(owner) not in _marks:
        try:  # Python gives a dead object's id to a new one.
            weakref.finalize(owner, _marks.pop, id(owner))
        except TypeError:
            return uuid.uuid4().hex
        _marks[id(owner)] = uuid.uuid4().hex
    return _marks[id(owner)]


def git_commit(folder: Path) -> str | None:
    """Return the checked-out commit, marked `-dirty` if tracked files differ from it."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=5, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.strip() or None


def package_versions() -> dict[str, str]:
    return {"evalcore": version("evalcore-pipeline"), "python": platform.python_version()}
