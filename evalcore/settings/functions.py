"""Loading the user's own functions: targets, scorers and handlers."""

import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from evalcore.errors import InputError


def load_function(reference: str) -> Callable[..., Any]:
    """Return the callable that `FILE.py:NAME` or `MODULE:NAME` names."""
    source, _, name = reference.rpartition(":")
    path = source_file(reference)
    try:
        module = _import_file(path) if source.endswith(".py") else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise InputError(f"Importing {source} failed: {type(error).__name__}: {error}") from error
    function: object = module
    for part in name.split("."):
        function = getattr(function, part, None)
    if not callable(function):
        raise InputError(f"{source} has no function named '{name}'.")
    return function


def source_file(reference: str) -> Path:
    """Return the file that defines a referenced function, without running it."""
    source = reference.rpartition(":")[0]
    if source.endswith(".py"):
        if not Path(source).is_file():
            raise InputError(f"The Python file {source} does not exist.")
        return Path(source)
    try:
        spec = importlib.util.find_spec(source)
    except (ImportError, ValueError):
        spec = None
    if spec is None or spec.origin is None:
        raise InputError(f"No module named '{source}' is installed. For a file, write {source}.py.")
    return Path(spec.origin)


def _import_file(path: Path) -> ModuleType:
    code = path.read_bytes()
    # Named by content and compiled here: cached bytecode misses an edit within the same second.
    name = f"{path.stem}_{hashlib.sha256(bytes(path) + code).hexdigest()[:12]}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.insert(0, str(path.parent))
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(code, path, "exec"), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
