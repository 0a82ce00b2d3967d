"""Prefect's runner on a thread of its own, so that deployments can be added while it runs."""

import asyncio
import signal
import sys
import threading
from contextlib import suppress
from contextvars import copy_context
from typing import Self, cast
from uuid import UUID

from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner

from evalcore.errors import IncompleteError

POLL_SECONDS = 2
STOP_SECONDS = 45


class ServedDeployments:
    """Runs each flow run in a process of its own. Leaving the block cancels those under way."""

    def __init__(self) -> None:
        # Not paused on shutdown: a night missed while this was down is then caught up, once.
        self._runner = Runner("evalcore", query_seconds=POLL_SECONDS, pause_on_shutdown=False)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._failure: BaseException | None = None
        self._thread = threading.Thread(target=copy_context().run, args=[self._run], daemon=True)

    def add(self, deployment: RunnerDeployment) -> UUID:
        return cast(UUID, self._runner.add_deployment(deployment))

    def check_alive(self) -> None:
        if not self._thread.is_alive():
            cause = type(self._failure).__name__ if self._failure else "no answer from the server"
            raise IncompleteError(f"Prefect's runner stopped ({cause}), so no schedule can fire.")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        while self._thread.is_alive() and not self._runner.started and not self._runner.stopping:
            self._thread.join(0.1)
        if self._loop and self._thread.is_alive():
            with suppress(RuntimeError):  # It has stopped by itself just now.
                asyncio.run_coroutine_threadsafe(self._runner.astop(), self._loop)
            self._thread.join(STOP_SECONDS)

    def _run(self) -> None:
        async def serve() -> None:
            self._loop = asyncio.get_running_loop()
            await self._runner.start()

        if sys.platform != "win32":
            # The runs' processes inherit this. Ctrl-C reaches them too, and would crash them
            # before they can be cancelled.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            asyncio.run(serve())
        except Exception as error:
            self._failure = error
