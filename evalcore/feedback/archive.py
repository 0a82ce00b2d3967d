"""The reports that are kept in the store: each a summary as JSON, and its HTML beside it."""

import json
import re
from pathlib import PurePosixPath
from typing import Any

from evalcore.errors import InputError
from evalcore.store import files
from evalcore.store.store import Store

_NAME = re.compile(r"[\d-]{10}_[\d-]{10}")


def report_location(store: Store, name: str, suffix: str) -> str:
    return store.location("feedback", f"{name}.{suffix}")


def report_names(store: Store) -> list[str]:
    """Return the names, which are their periods', the latest first."""
    paths = map(PurePosixPath, files.list_files(store.location("feedback")))
    return sorted(
        (p.stem for p in paths if p.suffix == ".json"), key=lambda n: n[11:], reverse=True
    )


def save_report(store: Store, name: str, summary: dict[str, Any], html: bytes) -> str:
    """Return the location of the HTML."""
    files.write_bytes(report_location(store, name, "json"), json.dumps(summary).encode())
    files.write_bytes(location := report_location(store, name, "html"), html)
    return location


def read_report(store: Store, name: str) -> dict[str, Any]:
    if not (_NAME.fullmatch(name) and files.exists(report_location(store, name, "json"))):
        raise InputError(f"There is no feedback report {name}.")
    return dict(json.loads(files.read_bytes(report_location(store, name, "json"))))


def remove_reports_quoting(store: Store, feedback_ids: set[str]) -> int:
    removed = 0
    for name in report_names(store):
        report = read_report(store, name)
        groups = [*report["themes"], *report["suggestions"]]
        quoted = [*report["long_comments"], *(e for group in groups for e in group["examples"])]
        if any(example["id"] in feedback_ids for example in quoted):
            for suffix in ("html", "json"):
                files.remove(report_location(store, name, suffix))
            removed += 1
    return removed
