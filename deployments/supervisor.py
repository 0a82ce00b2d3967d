"""What `evalcore up` does while it runs: follow the project's files, and keep house."""

import logging
import shlex
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path

from evalcore.deployments.catalog import project_plans
from evalcore.deployments.connection import server_faults_explained
from evalcore.deployments.definitions import Site
from evalcore.deployments.plan import Plan
from evalcore.deployments.registry import Registry, current_pool
from evalcore.deployments.serving import ServedDeployments
from evalcore.errors import InputError
from evalcore.notify.channels import channels
from evalcore.notify.outbox import deliver
from evalcore.runs.baselines import list_pins
from evalcore.runs.schedules import overdue_suites
from evalcore.runs.watching import ProjectSuites, Settling, watched_files
from evalcore.settings.project import PROJECT_FILE, Project, find_project
from evalcore.settings.suite import Suite
from evalcore.store.store import Store
from evalcore.tasks.base import explained
from evalcore.tasks.changes import run_if_changed
from evalcore.tasks.housekeeping import (
    drop_missed_firings,
    end_dead_runs,
    flag_overdue,
    follow_suites,
)

log = logging.getLogger(__name__)

WATCH_SECONDS = 0.5
DELIVER_SECONDS = 5
TIDY_SECONDS = 60
RETRY_SECONDS = 10
_MOST_TIME_WATCHING = 0.02


class Supervisor:
    def __init__(self, project: Project, store: Store) -> None:
        self.project = project
        self._store = store
        self._folder = str(project.folder)
        self.pool = current_pool(self._folder)
        self._served: ServedDeployments | None = None
        self._registry = Registry()
        self._suites = ProjectSuites({}, set())
        self._settings_files = Settling()
        self._suite_files: defaultdict[str, Settling] = defaultdict(Settling)
        self._starting = True

    @contextmanager
    def running(self, stop: threading.Event) -> Iterator[None]:
        """Register and serve the deployments. The block should call `watch`."""
        try:
            self._serve()
            for late in overdue_suites(self._store):
                log.warning("%s", late)
            # Each has a thread, because a channel that hangs must not hold up anything else.
            for duty, seconds in ((self._deliver, DELIVER_SECONDS), (self._tidy, TIDY_SECONDS)):
                arguments = (_repeat, duty, seconds, stop)
                threading.Thread(target=copy_context().run, args=arguments, daemon=True).start()
            yield
        finally:
            stop.set()
            if self._served:
                self._served.stop()

    def _serve(self) -> None:
        if not self.pool:
            self._served = ServedDeployments()
            self._registry = Registry(self._served.add)
        self._settings_files = Settling()
        self._follow_settings()
        end_dead_runs(self._store, self.project, self._folder)
        drop_missed_firings(self._folder)
        if self._served:
            self._served.start()

    def watch(self, stop: threading.Event, check_alive: Callable[[], None]) -> None:
        """Follow the project's files until `stop` is set."""
        pause = 0.0
        while not stop.wait(pause):
            check_alive()
            began = time.thread_time()
            if _attempt(self._follow_files):
                # Very large watched folders are looked at less often.
                pause = min(
                    max(WATCH_SECONDS, (time.thread_time() - began) / _MOST_TIME_WATCHING), 5
                )
            else:
                self._settings_files, self._starting = Settling(), True
                self._suite_files.clear()
                pause = RETRY_SECONDS

    def _follow_files(self) -> None:
        if self._served and not self._served.alive:
            self._serve()
        self._follow_settings()
        for file, suite in self._suites.watched.items():
            paths = watched_files(self._store, self.project, file, suite)
            if self._suite_files[file].settled(paths):
                again = self._starting
                run_if_changed(self._store, self.project, self._folder, file, paths, again=again)
        self._starting = False

    def _settings_paths(self) -> list[Path]:
        project = self.project
        files = [
            *project.files("suites"),
            *project.files("monitors"),
            *project.files("experiments"),
        ]
        return [project.folder / PROJECT_FILE, *files]

    def _follow_settings(self) -> None:
        if not self._settings_files.settled(self._settings_paths()):
            return
        try:
            found = find_project(self.project.folder)
            self.project = found if found.folder == self.project.folder else self.project
        except InputError as error:
            log.warning("%s\nNo flow can run until this is mended.", error)
        self._suites = follow_suites(self._store, self.project)
        site = Site(self._folder, self.project.settings.timezone, self.pool)
        plans = project_plans(self.project, on_pool=bool(self.pool))
        for plan in self._registry.synchronize(plans, site):
            tell_about(plan, site)
            if suite := self._suites.watched.get(plan.parameters.get("suite", "")):
                self._check_baseline(plan.name, suite)
        check_channels(self.project)

    def _check_baseline(self, name: str, suite: Suite) -> None:
        if suite.name not in list_pins(self._store):
            log.warning(
                "%s has no baseline to compare a change with. `evalcore run %s` pins one.",
                name,
                shlex.quote(name),
            )

    def _deliver(self) -> None:
        deliver(self._store, self.project, only_due=True)

    def _tidy(self) -> None:
        end_dead_runs(self._store, self.project, self._folder)
        flag_overdue(self._store, self.project)


def tell_about(plan: Plan, site: Site) -> None:
    if plan.problem:
        log.warning("%s\n%s keeps the schedule that it had, if any.", plan.problem, plan.name)
        return
    when = [plan.cron and f"at '{plan.cron}' ({site.timezone})", plan.on_change and "on change"]
    occasions = " and ".join(each for each in when if each) or "on request"
    log.info("%s/%s runs %s.", plan.flow.name, plan.name, occasions)


def check_channels(project: Project) -> None:
    """Warn now of a channel that cannot work, rather than on the night that it is needed."""
    for channel in channels(project):
        try:
            channel.sender()
        except InputError as error:
            log.warning("Notifications cannot reach %s. %s", channel.label, error)


def _repeat(duty: Callable[[], None], seconds: float, stop: threading.Event) -> None:
    while not stop.wait(seconds):
        _attempt(duty)


def _attempt(duty: Callable[[], None]) -> bool:
    """A server or a disk that fails for a while must not end the supervision."""
    try:
        with server_faults_explained():
            duty()
    except Exception as error:
        known = explained(error)
        log.warning("%s Trying again shortly.", known or f"{type(error).__name__}: {error}.")
        return False
    return True
