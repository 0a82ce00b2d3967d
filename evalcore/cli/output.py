"""What every command shares: JSON on standard output, and messages on standard error."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalcore.errors import EvalcoreError

if TYPE_CHECKING:
    from evalcore.settings.project import Project
    from evalcore.store.store import Store

OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
_WANTS_JSON = "evalcore.json"


def _remember_json(ctx: click.Context, _option: click.Parameter, wanted: bool) -> bool:
    ctx.meta[_WANTS_JSON] = wanted
    return wanted


json_option = click.option(
    "--json", "as_json", is_flag=True, callback=_remember_json, help="Print one JSON document."
)


def _encode(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    return value.isoformat() if isinstance(value, date) else str(value)


def print_json(document: Any) -> None:
    text = json.dumps(document, ensure_ascii=False, indent=2, allow_nan=False, default=_encode)
    click.echo(text.encode("utf-8", "replace"))


def note(message: str) -> None:
    """Tell the user something that is not the command's result."""
    click.echo(message, err=True)


def report_error(error: EvalcoreError) -> None:
    note(f"{click.style('Error:', fg='red', bold=True)} {error}")
    if error.exit_status == 3 and click.get_current_context().meta.get(_WANTS_JSON):
        print_json({"verdict": "incomplete", "error": str(error)})


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def show_library_messages() -> None:
    """Send what the library logs, from INFO up, to standard error."""
    logger = logging.getLogger("evalcore")
    logger.handlers = [_Notes()]
    logger.setLevel(logging.INFO)
    logger.propagate = False


@contextmanager
def open_project() -> Iterator[tuple["Project", "Store"]]:
    """Yield the project round the working folder, and its store."""
    from evalcore.settings.project import find_project
    from evalcore.store.simulated import NOTICE, is_simulated
    from evalcore.store.store import Store

    project = find_project()
    with Store.open(project) as store:
        if is_simulated(store):
            note(click.style(NOTICE, dim=True))
        yield project, store
