"""Where all calls go out from: an event loop on its own thread, behind blocking methods."""

import asyncio
import threading
from collections.abc import Collection, Coroutine, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

from evalcore.models.caller import Activity, Call, Caller, Save
from evalcore.models.faults import Rejection
from evalcore.models.limiter import Limiter
from evalcore.models.meter import Meter
from evalcore.models.reply import Reply, SaveReplies
from evalcore.settings.endpoint import Endpoint, Limits

if TYPE_CHECKING:
    from evalcore.models.client import ModelClient
    from evalcore.models.wire import Wire

T = TypeVar("T")


class Gateway:
    """Holds the connections, limits and budget that a run's target and judge share.

    Its own thread makes it usable from plain code, from Prefect tasks and inside a notebook's
    running event loop alike.
    """

    def __init__(self, meter: Meter | None = None, *, one_of: int = 1, keyed: bool = True) -> None:
        self.meter = meter or Meter()
        self.keyed = keyed
        """False where requests are only planned, and other machines hold the keys to send them."""
        self._one_of = one_of  # So many gateways share each limit.
        self.activity = Activity()
        self.stopped: Exception | None = None
        self.run: str | None = None
        """The run that calls belong to. Only a run can be resumed, so only a run sends batches."""
        self._limiters: dict[str, Limiter] = {}
        self._clients: dict[str, ModelClient] = {}
        self._lock = threading.RLock()
        self._loop = asyncio.new_event_loop()
        self._stop: asyncio.Future[Exception] = self._loop.create_future()
        self._thread = threading.Thread(target=self._loop.run_forever, name="calls", daemon=True)
        self._thread.start()

    @cached_property
    def wire(self) -> "Wire":
        from evalcore.models.wire import Wire

        return Wire()

    def client(self, endpoint: Endpoint) -> "ModelClient":
        """Return the client for an endpoint. Its key, and any price that is needed, are checked."""
        from evalcore.models.client import ModelClient

        with self._lock:
            settings = endpoint.model_dump_json()
            if settings not in self._clients:
                self._clients[settings] = ModelClient(endpoint, self)
            return self._clients[settings]

    def caller(self, service: str, limits: Limits, secrets: Collection[str] = ()) -> Caller:
        """Return a caller. Those that name the same service share one limit."""
        limits = limits.divided(self._one_of)
        with self._lock:
            if service in self._limiters:
                self._limiters[service].also_obey(limits)
            else:
                self._limiters[service] = Limiter(limits)
            return Caller(
                service, limits, self._limiters[service], self.meter, self.activity, secrets
            )

    @property
    def least_concurrency(self) -> int | None:
        """The lowest ceiling of the services called so far."""
        return min((limiter.window.ceiling for limiter in self._limiters.values()), default=None)

    def call_all(
        self, caller: Caller, calls: Sequence[Call[T]], save: Save[T] | None = None
    ) -> list[T | Rejection]:
        if self.stopped and calls:
            raise self.stopped
        return self._run(caller.call_all(calls, save, self._stop))

    def ask_all(
        self, caller: Caller, calls: Sequence[Call[Reply]], save: SaveReplies | None
    ) -> list[Reply]:
        """Like `call_all`, with a failed call given as a reply that says why."""

        def save_replies(arrived: list[tuple[int, Reply | Rejection]]) -> None:
            if save:
                save([(position, _as_reply(result)) for position, result in arrived])

        return [_as_reply(result) for result in self.call_all(caller, calls, save_replies)]

    def stop(self, reason: Exception) -> None:
        """Send nothing more: calls that are waiting, and later ones, raise `reason`."""

        def signal() -> None:
            if not self._stop.done():
                self._stop.set_result(reason)

        self.stopped = self.stopped or reason
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(signal)

    def close(self) -> None:
        if self._loop.is_closed():
            return
        self._run(self._wind_down())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self.meter.sync()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _wind_down(self) -> None:
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=2)
        if "wire" in self.__dict__:
            await self.wire.close()


def _as_reply(result: Reply | Rejection) -> Reply:
    return result if isinstance(result, Reply) else result.as_reply()
