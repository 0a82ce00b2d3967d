"""The live parts that the steps of one run share within a process."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property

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

_sessions: dict[str, "Session"] = {}


class Session:
    def __init__(self, job: Job, progress: RunProgress | None = None) -> None:
        self.job = job
        self.resources = ExitStack()
        self.store = self.resources.enter_context(Store.open(job.project))
        budget = job.suite.budget
        self.meter = (
            Meter.unattended(job.project, self.store, budget)
            if job.options.unattended
            else Meter(budget, self.store)
        )
        self.gateway = self.resources.enter_context(Gateway(self.meter))
        self.progress = progress or RunProgress()
        self.progress.meter, self.progress.activity = self.meter, self.gateway.activity
        self.resumed = False

    def work_for(self, run_id: str) -> None:
        """Book the calls from now on to this run."""
        self.gateway.run = run_id
        self.meter.keep_as(spend_account(run_id))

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
def open_session(job: Job, progress: RunProgress | None = None) -> Iterator[Session]:
    session = _sessions[job.key] = Session(job, progress)
    try:
        with session.resources:
            yield session
    finally:
        del _sessions[job.key]


def session_of(job: Job) -> Session:
    return _sessions[job.key]
