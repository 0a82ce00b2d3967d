"""Tells a team whether their LLM application got better or worse.

Names load on first use, so that `evalcore --help` and the live application's client start at once.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "EvalcoreError": "evalcore.errors",
    "IncompleteError": "evalcore.errors",
    "InputError": "evalcore.errors",
    "evaluate": "evalcore.api.evaluation",
    "rescore": "evalcore.api.evaluation",
    "compare": "evalcore.api.comparison",
    "sweep": "evalcore.api.sweep",
    "analyze": "evalcore.api.experiments",
    "Dataset": "evalcore.api.datasets",
    "Client": "evalcore.client.client",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evalcore' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
