"""Running work on a thread that can never keep the process from exiting."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from typing import TypeVar

T = TypeVar("T")


def in_daemon_thread(work: Callable[[], T]) -> Future[T]:
    """Start `work` with the caller's context. A pool would wait at exit for a call that hangs."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except (StopIteration, SystemExit) as error:  # Either would upset whoever waits.
            future.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future


def on_daemon_loop(work: Callable[[], Awaitable[T]]) -> Future[T]:
    """Start `work` on the one loop for users' coroutines. Cancelling the future cancels it.

    They may block, which must not stop our deadlines and saves, and their clients stay bound to
    the first loop that they ran on.
    """
    loop = _daemon_loop()
    future: Future[T] = Future()

    async def run() -> None:
        task = asyncio.current_task()
        assert task
        future.add_done_callback(
            lambda _: future.cancelled() and loop.call_soon_threadsafe(task.cancel)
        )
        # Set here, not by a callback, which would wait for other coroutines that block.
        with suppress(InvalidStateError):
            try:
                if not future.cancelled():
                    future.set_result(await work())
            except Exception as error:
                future.set_exception(error)

    asyncio.run_coroutine_threadsafe(run(), loop)
    return future


@cache
def _daemon_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()

    def run() -> None:
        while True:
            with suppress(KeyboardInterrupt, SystemExit):  # From any task, these stop a loop.
                loop.run_forever()

    threading.Thread(target=run, name="coroutines", daemon=True).start()
    return loop
