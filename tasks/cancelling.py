"""Obeying Cancel in the Prefect UI when no runner or worker is there to stop the process."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context

from prefect import get_client
from prefect.client.schemas import FlowRun, StateType

POLL_SECONDS = 3


@contextmanager
def interrupted_on_cancel(flow_run: FlowRun) -> Iterator[None]:
    """Treat a cancellation as Ctrl-C, in a flow run that a command started."""
    finished = threading.Event()

    def watch() -> None:
        client = get_client(sync_client=True)
        while not finished.wait(POLL_SECONDS):
            with suppress(Exception):  # A server that is away has cancelled nothing.
                state = client.read_flow_run(flow_run.id).state_type
                if state in (StateType.CANCELLING, StateType.CANCELLED) and not finished.is_set():
                    os.kill(os.getpid(), signal.SIGINT)
                    return

    if not flow_run.deployment_id:
        threading.Thread(target=copy_context().run, args=[watch], daemon=True).start()
    try:
        yield
    finally:
        finished.set()
