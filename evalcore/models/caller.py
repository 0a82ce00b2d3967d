"""Making many calls to one service: in turn, under deadlines, with retries, each saved at once."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

from evalcore.errors import EvalcoreError, IncompleteError, InputError
from evalcore.models.faults import Fault, FaultKind, Rejection
from evalcore.models.limiter import Limiter
from evalcore.models.meter import Meter, Spend
from evalcore.settings.credentials import redactor
from evalcore.settings.endpoint import Limits

log = logging.getLogger(__name__)
T = TypeVar("T")

_GRACE_SECONDS = 5  # For calls that are already paid for, when the rest are called off.
_REJECTIONS_BEFORE_DOUBT = 10
_REJECTIONS_BEFORE_DIAGNOSIS = 3
_POLL_SECONDS = 0.02
_TIMEOUT_WEIGHT = 3  # A timed-out call is slow and may be billed, so it uses up more retries.


@dataclass(slots=True)
class Outcome(Generic[T]):
    value: T
    seconds: float
    spend: Spend | None = None
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Call(Generic[T]):
    attempt: Callable[[], Awaitable[Outcome[T]]]
    estimate: Callable[[], Spend] | None = None
    """The likely cost, worked out when the call's turn comes. None if it is not metered."""


@dataclass
class Activity:
    """What a progress display needs to know about calls that are not going smoothly."""

    waiting: int = 0
    retries: int = 0
    last_fault: str = ""


Save = Callable[[list[tuple[int, T | Rejection]]], None]


@dataclass
class Caller:
    """Lives on the event loop."""

    service: str
    limits: Limits
    limiter: Limiter
    meter: Meter
    activity: Activity
    secrets: Collection[str] = field(default=(), repr=False)
    proven: bool = False
    """These settings have had an answer, here or before a run was resumed."""
    _in_flight: int = 0
    _rejections: int = 0
    _told: float = float("-inf")

    async def call_all(
        self, calls: Sequence[Call[T]], save: Save[T] | None, stop: asyncio.Future[Exception]
    ) -> list[T | Rejection]:
        """Return each call's result. Raise what dooms them all, after saving what arrived."""
        results: _Results[T] = _Results(len(calls), save)
        tasks = [
            asyncio.create_task(self._call(call, results, at)) for at, call in enumerate(calls)
        ]
        try:
            endings: list[asyncio.Future[Any]] = [results.ended, stop]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            if not results.ended.done():
                results.end(stop.result())
            if error := results.ended.result():
                for task in tasks:
                    if task not in results.in_flight:
                        task.cancel()
                await asyncio.wait(tasks, timeout=_GRACE_SECONDS)
                results.flush()
                raise error
            return [results.by_position[at] for at in range(len(calls))]
        finally:
            for task in tasks:
                task.cancel()

    async def _call(self, call: Call[T], results: "_Results[T]", position: int) -> None:
        try:
            used, successes_seen = 0, self.limiter.successes
            tries = 0
            while fault := await self._attempt(call, results, position, first_try=not tries):
                tries += 1
                # Being turned away is no mark against a call while others get through.
                if fault.kind is FaultKind.REFUSED and self.limiter.successes > successes_seen:
                    used, successes_seen = 0, self.limiter.successes
                used += _TIMEOUT_WEIGHT if fault.kind is FaultKind.TIMEOUT else 1
                if self.limiter.is_down(fault):
                    raise IncompleteError(f"{self.service} is not answering: {fault.message}")
                if used > self.limits.retries:
                    after = f" (after {tries} attempts)" if tries > 1 else ""
                    results.keep(position, Rejection(fault.message + after))
                    return
                if results.ended.done():
                    return
                await self._back_off(fault, used)
        except Exception as error:
            results.end(error)

    async def _attempt(
        self, call: Call[T], results: "_Results[T]", position: int, *, first_try: bool
    ) -> Fault | None:
        counted = self.meter.capped or self.limiter.counts_tokens
        estimate = call.estimate() if call.estimate and counted else Spend()
        turn = await self.limiter.enter(estimate.tokens, first_in_line=not first_try)
        reserved, may_be_billed = None, False
        try:
            if call.estimate and self.meter.capped:
                reserved = await self._reserve(call.estimate)
            if results.ended.done():
                return None
            outcome = await self._send(call, results)
            if isinstance(outcome, Fault):
                may_be_billed = outcome.kind is FaultKind.TIMEOUT
                self.limiter.failed(outcome, first_try=first_try)
                return outcome
            if isinstance(outcome, Rejection):
                await self._doubt_settings(outcome, results.size)
                results.keep(position, outcome)
                return None
            # Kept before the turn ends: the save then runs before the next call is sent.
            results.keep(position, outcome.value)
            self.proven = True
            tokens = outcome.spend.tokens if outcome.spend else 0
            self.limiter.succeeded(turn, outcome.seconds, tokens, outcome.headers)
            if outcome.spend:
                self.meter.add(outcome.spend)
            return None
        finally:
            if reserved:
                self.meter.release(reserved, stays_booked=may_be_billed)
            self.limiter.leave(turn)

    async def _send(self, call: Call[T], results: "_Results[T]") -> Outcome[T] | Fault | Rejection:
        task = asyncio.current_task()
        results.in_flight.add(task)
        self._in_flight += 1
        try:
            async with asyncio.timeout(self.limits.timeout):
                return await call.attempt()
        except TimeoutError:
            message = f"no complete reply within the `timeout` of {self.limits.timeout:g} s"
            return Fault(FaultKind.TIMEOUT, message)
        except (Fault, Rejection) as failure:
            # A copy, since the traceback would keep the whole reply in memory.
            return replace(failure, message=self.redact(failure.message))
        except RecursionError:
            return Rejection("the reply is nested too deeply")
        except EvalcoreError as error:
            error.args = (self.redact(str(error)),)
            raise
        finally:
            self._in_flight -= 1
            results.in_flight.discard(task)

    async def _reserve(self, estimate: Callable[[], Spend]) -> Spend:
        # Until one reply has shown how long answers are, only one call is let through.
        while not self.meter.reserve(
            likely := estimate(), alone=not self.limiter.successes, guessed=True
        ):
            await asyncio.sleep(_POLL_SECONDS)
        return likely

    async def _doubt_settings(self, rejection: Rejection, expected: int) -> None:
        """Stop if the service seems to reject these settings, whatever the request."""
        if rejection.particular or self.proven:
            return
        self._rejections += 1
        enough = _REJECTIONS_BEFORE_DIAGNOSIS if rejection.diagnosis else _REJECTIONS_BEFORE_DOUBT
        if self._rejections < min(enough, expected):
            return
        # Rejections come sooner than answers. Keeping the turn holds back new calls meanwhile.
        while self._in_flight and not self.proven:
            await asyncio.sleep(_POLL_SECONDS)
        if not self.proven:
            guess = (
                f"{self.service} rejects every request ({rejection.message}). "
                "Check its address and settings."
            )
            raise InputError(self.redact(rejection.diagnosis or guess))

    async def _back_off(self, fault: Fault, used: int) -> None:
        base, longest = (0.5, 30) if fault.kind is FaultKind.REFUSED else (0.25, 4)
        wait = min(longest, base * 2 ** (used - 1)) * random.uniform(0.5, 1)
        if fault.wait is not None:
            # The server's own figure, unless it has already proved too short.
            wait = max(fault.wait * random.uniform(1, 1.1), wait if used > 2 else 0)
        self.activity.retries += 1
        self.activity.last_fault = fault.message
        if time.monotonic() - self._told > 30:
            self._told = time.monotonic()
            log.info("%s: %s. Retrying in %.1f s.", self.service, self.activity.last_fault, wait)
        self.activity.waiting += 1
        try:
            await asyncio.sleep(wait)
        finally:
            self.activity.waiting -= 1

    @cached_property
    def redact(self) -> Callable[[str], str]:
        return redactor(self.secrets)


class _Results(Generic[T]):
    """Collects results, and saves together those that arrive in one turn of the event loop."""

    def __init__(self, size: int, save: Save[T] | None) -> None:
        self.size = size
        self.by_position: dict[int, T | Rejection] = {}
        self.in_flight: set[asyncio.Task[None] | None] = set()
        self.ended: asyncio.Future[Exception | None] = asyncio.Future()
        self._save = save
        self._unsaved: list[tuple[int, T | Rejection]] = []
        self.flush()

    def keep(self, position: int, result: T | Rejection) -> None:
        if not self._unsaved:
            asyncio.get_running_loop().call_soon(self.flush)
        self._unsaved.append((position, result))

    def flush(self) -> None:
        arrived, self._unsaved = self._unsaved, []
        try:
            if arrived and self._save:
                self._save(arrived)
        except Exception as error:
            self.end(error)
        self.by_position.update(arrived)
        if len(self.by_position) == self.size:
            self.end(None)

    def end(self, error: Exception | None) -> None:
        if not self.ended.done():
            self.ended.set_result(error)
