"""Counting what calls cost, and stopping them at a budget."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from sqlalchemy import Connection, Executable

from evalcore.errors import IncompleteError, InputError
from evalcore.settings.budget import Budget
from evalcore.settings.project import Project
from evalcore.store.schema.calls import spend
from evalcore.store.store import Store

_SYNC_SECONDS = 0.25


class BudgetSpentError(IncompleteError):
    pass


@dataclass(frozen=True, slots=True)
class Spend:
    calls: int = 0
    tokens: int = 0
    usd: float = 0.0
    unpriced_calls: int = 0

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.calls + other.calls,
            self.tokens + other.tokens,
            self.usd + other.usd,
            self.unpriced_calls + other.unpriced_calls,
        )

    def __neg__(self) -> "Spend":
        return Spend(-self.calls, -self.tokens, -self.usd, -self.unpriced_calls)

    @classmethod
    def of_call(cls, tokens: int, usd: float | None) -> Self:
        return cls(1, tokens, usd or 0.0, int(usd is None))

    def per_call(self) -> "Spend":
        calls = max(1, self.calls)
        return Spend(1, self.tokens // calls, self.usd / calls)

    @property
    def cost(self) -> float | None:
        """US dollars, or None if any call had no known price."""
        return None if self.unpriced_calls else self.usd


@dataclass
class Account:
    """A total that a budget may cap. One with a `key` is kept in the store, for all processes."""

    setting: str
    budget: Budget | None
    key: Callable[[], str] | None = None
    spent: Spend = Spend()

    def overrun(self, extra: Spend) -> str | None:
        """Return the cap that `extra` would break, in words."""
        budget, total = self.budget, self.spent + extra
        if budget and budget.tokens is not None and total.tokens > budget.tokens:
            return f"{budget.tokens:,} tokens ({self.spent.tokens:,} used)"
        if budget and budget.usd is not None and total.usd > budget.usd:
            return f"${budget.usd:g} (${self.spent.usd:.4g} used)"
        return None


class Meter:
    """Calls reserve their likely cost before they start, so those in flight cannot overshoot.

    A reservation is booked as spent until it is released. Other processes on the same budget
    thus see it, and a call that was in flight when its process died stays counted.
    """

    def __init__(
        self,
        budget: Budget | None = None,
        store: Store | None = None,
        accounts: Sequence[Account] = (),
    ) -> None:
        self._store = store
        self._accounts = [Account("budget", budget), *accounts]
        self.capped = any(account.budget for account in self._accounts)
        self._reserved = self._unsaved = Spend()
        self._synced = 0.0
        self._lock = threading.RLock()
        self.sync()

    @classmethod
    def unattended(cls, project: Project, store: Store, budget: Budget | None = None) -> Self:
        """Return a meter for work that nobody started by hand: it also obeys `daily_budget`."""
        daily = Account(
            "daily_budget",
            project.settings.daily_budget,
            lambda: f"day:{datetime.now(project.zone).date()}",
        )
        return cls(budget, store, [daily])

    def keep_as(self, key: str) -> None:
        """Keep this meter's own total in the store, so that it holds across resumes and workers."""
        self._accounts[0].key = lambda: key
        self.sync()

    @property
    def spent(self) -> Spend:
        with self._lock:
            return self._accounts[0].spent + -self._reserved

    def require_price(self, model: str, is_known: Callable[[], bool]) -> None:
        for account in self._accounts:
            if account.budget and account.budget.usd is not None and not is_known():
                raise InputError(
                    f"`{account.setting}` is in money, but the price of '{model}' is not known. "
                    "Add `price: {input: ..., output: ...}` (US dollars for a million tokens) "
                    "beside the model, or give the budget in tokens."
                )

    def reserve(self, estimate: Spend, *, alone: bool = False, guessed: bool = False) -> bool:
        """Claim room for a call. False means: ask again when calls in flight have settled.

        `alone` is for a call whose estimate rests on no reply yet. `guessed` is for estimates that
        may prove too low: room is then left for the calls in flight to cost twice as much.
        """
        with self._lock:
            if alone and self._reserved.calls:
                return False
            margin = self._reserved if guessed else Spend()
            broken = self._broken_cap(estimate + margin, or_usual=alone)
            if not broken:
                self._book(estimate)
                self.sync()
                if not (broken := self._broken_cap(Spend())):
                    self._reserved += estimate
                    return True
                self._book(-estimate)  # Another process took the room first.
            if self._reserved.calls:
                return False
            raise BudgetSpentError(f"The next call would pass the {broken}. Raise it to go on.")

    def release(self, estimate: Spend, *, stays_booked: bool = False) -> None:
        with self._lock:
            self._reserved += -estimate
            if not stays_booked:
                self._book(-estimate)

    def receipt(self, reserved: Spend) -> dict[str, Any]:
        """Return what lets any process `refund` a reservation that outlives this one."""
        keys = [account.key() for account in self._accounts if account.key]
        return {"accounts": keys, "reserved": asdict(reserved)}

    def refund(self, receipt: dict[str, Any], connection: Connection) -> None:
        for key in receipt["accounts"]:
            connection.execute(
                self._add_up, asdict(-Spend(**receipt["reserved"])) | {"account": key}
            )

    def add(self, actual: Spend) -> None:
        with self._lock:
            self._book(actual)
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                self.sync()

    def sync(self) -> None:
        """Save what was spent here, and learn what other processes spent."""
        with self._lock:
            self._synced = time.monotonic()
            stored = [(account, account.key()) for account in self._accounts if account.key]
            if self._store is None or not stored:
                return
            with self._store.write() as connection:
                for account, key in stored:
                    added = asdict(self._unsaved) | {"account": key}
                    account.spent = Spend(*connection.execute(self._add_up, added).one())
            self._unsaved = Spend()

    @cached_property
    def _add_up(self) -> Executable:
        assert self._store
        insert, names = self._store.insert(spend), list(asdict(Spend()))
        totals = {name: spend.c[name] + insert.excluded[name] for name in names}
        upsert = insert.on_conflict_do_update(index_elements=["account"], set_=totals)
        return upsert.returning(*(spend.c[name] for name in names))

    def _book(self, amount: Spend) -> None:
        self._unsaved += amount
        for account in self._accounts:
            account.spent += amount

    def _broken_cap(self, extra: Spend, *, or_usual: bool = False) -> str | None:
        for account in self._accounts:
            usual = account.spent.per_call() if or_usual else extra
            if cap := account.overrun(extra) or account.overrun(usual):
                return f"`{account.setting}` of {cap}"
        return None
