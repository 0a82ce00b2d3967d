"""What reaches a flow run's log: the library's messages, and no secret."""

import logging
import traceback
from functools import cache

from prefect import get_run_logger
from prefect.exceptions import MissingContextError

from evalcore.notify.redaction import redact
from evalcore.tasks.base import explained


class _ToRunLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            run_log = get_run_logger()
        except MissingContextError:
            return
        run_log.log(record.levelno, record.getMessage())


def _clean(record: logging.LogRecord) -> bool:
    text = record.getMessage()
    if text == "Finished in state Completed()":  # One for each chunk would bury all else.
        return False
    error = record.exc_info[1] if record.exc_info else None
    if error is not None and explained(error) is None:
        text += "\n" + "".join(traceback.format_exception(error))
    record.msg, record.args, record.exc_info = redact(text), None, None
    return True


@cache
def _handler() -> logging.Handler:
    return _ToRunLog()


def route_logs() -> None:
    """Safe to call for each flow run: a handler or filter is added only once."""
    library = logging.getLogger("evalcore")
    library.addHandler(_handler())
    if library.level == logging.NOTSET:
        library.setLevel(logging.INFO)
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).addFilter(_clean)
