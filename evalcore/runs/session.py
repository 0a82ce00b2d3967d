"""The live parts that the steps of one run share within a process."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, Protocol, TypeVar

import pyarrow as pa

from evalcore.models.gateway import Gateway
from evalcore.models.meter import Meter
from evalcore.runs.job import Job
from evalcore.runs.ownership import spend_account
from evalcore.runs.progress import RunProgress
from evalcore.scorers.panel import Panel
from evalcore.store.cache import Cache
from evalcore.store.store import Store
from evalcore.targets.base import Target
from evalcore.targets.building import build_target

T = TypeVar("T")
_sessions: dict[str, "Session"] = {}


class Cluster(Protocol):
    """Other machines, which hold the keys and do the paid work."""

    def seats(self, session: "Session") -> int:
        """Return how many chunks it works on at once."""

    def check(self, session: "Session") -> None:
        """Raise InputError if a worker lacks something that the run needs."""

    def call(self, session: "Session", function: Callable[..., T], *arguments: Any) -> T:
        """Return `function(job, *arguments)`, run on a worker."""


class Session:
    def __init__(
        self, job: Job, progress: RunProgress | None = None, cluster: Cluster | None = None
    ) -> None:
        self.job = job
        self.cluster = cluster
        self.resources = ExitStack()
        self.store = self.resources.enter_context(Store.open(job.project))
        budget = job.suite.budget
        self.meter = (
            Meter.unattended(job.project, self.store, budget)
            if job.options.unattended
            else Meter(budget, self.store)
        )
        gateway = Gateway(self.meter, one_of=job.one_of, keyed=cluster is None)
        self.gateway = self.resources.enter_context(gateway)
        self.progress = progress or RunProgress()
        self.progress.meter, self.progress.activity = self.meter, self.gateway.activity
        self.resumed = False

    def work_for(self, run_id: str) -> None:
        """Book the calls from now on to this run."""
        self.gateway.run = run_id
        self.meter.keep_as(spend_account(run_id))

    def check(self) -> None:
        """Do the slow part of setting up, so that it fails before anything is paid for."""
        self.panel.check()
        if self.target:
            self.target.check()

    def with_keys(self, function: Callable[..., T], *arguments: Any) -> T:
        """Return `function(job, *arguments)`, run where calls can be made."""
        if self.cluster:
            return self.cluster.call(self, function, *arguments)
        return function(self.job, *arguments)

    def score(self, answers: pa.Table, kept: tuple[str, ...] = ()) -> pa.Table:
        return self.with_keys(_score, answers, kept)

    @cached_property
    def target(self) -> Target | None:
        """None when the answers are recorded, in the dataset or by an earlier run."""
        if self.job.options.answers_from:
            return None
        return build_target(self.job.suite.target, self.gateway, Cache(self.store))

    @cached_property
    def panel(self) -> Panel:
        suite = self.job.suite
        judge = suite.judge or self.job.project.settings.judge
        return Panel(suite.scorers, judge, gateway=self.gateway, cache=Cache(self.store))


@contextmanager
def open_session(
    job: Job, progress: RunProgress | None = None, cluster: Cluster | None = None
) -> Iterator[Session]:
    session = _sessions[job.key] = Session(job, progress, cluster)
    try:
        with session.resources:
            yield session
    finally:
        del _sessions[job.key]


def session_of(job: Job) -> Session:
    return _sessions[job.key]


def _score(job: Job, answers: pa.Table, kept: tuple[str, ...]) -> pa.Table:
    return session_of(job).panel.score(answers, kept)
