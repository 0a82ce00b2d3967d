"""Prefect's runner on a thread of its own, so that deployments can be added while it runs."""

import asyncio
import logging
import signal
import sys
import threading
from contextlib import suppress
from contextvars import copy_context
from typing import cast
from uuid import UUID

from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner

log = logging.getLogger(__name__)

POLL_SECONDS = 2
STOP_SECONDS = 45


class ServedDeployments:
    """Runs each flow run in a process of its own."""

    def __init__(self) -> None:
        # Not paused on shutdown: a night missed while this was down is then caught up, once.
        self._runner = Runner("evalcore", query_seconds=POLL_SECONDS, pause_on_shutdown=False)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread = threading.Thread(target=copy_context().run, args=[self._run], daemon=True)

    def add(self, deployment: RunnerDeployment) -> UUID:
        return cast(UUID, self._runner.add_deployment(deployment))

    @property
    def alive(self) -> bool:
        """The runner gives up on a server that is away for some minutes, and cannot be reused."""
        return self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Cancel the runs that are under way."""
        while self._thread.is_alive() and not self._runner.started:
            self._thread.join(0.1)
        if self._loop and self._thread.is_alive():
            with suppress(RuntimeError):  # It has stopped by itself just now.
                asyncio.run_coroutine_threadsafe(self._runner.astop(), self._loop)
            self._thread.join(STOP_SECONDS)

    def _run(self) -> None:
        if sys.platform != "win32":
            # The runs' processes inherit this. Ctrl-C reaches them too, and would crash them
            # before they can be cancelled.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            await self._runner.start()
        except Exception as error:
            log.warning("Prefect's runner stopped (%s) and will start anew.", type(error).__name__)
