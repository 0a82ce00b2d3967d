"""A deployment that the project wants, before it is registered anywhere."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from prefect import Flow

from evalcore.errors import EvalcoreError
from evalcore.settings.project import Project


@dataclass(frozen=True)
class Plan:
    flow: Flow[..., Any]
    """Made with `project_flow`, at the top level of its module. It is given `project` too."""
    name: str
    parameters: dict[str, Any] = field(default_factory=dict)
    cron: str | None = None
    """In the project's time zone."""
    description: str | None = None
    scheduled_parameters: dict[str, Any] = field(default_factory=dict)
    """What a scheduled run gets beyond a run that someone starts in the UI."""
    on_change: bool = False
    problem: str | None = None
    """Why its file cannot be read. It then keeps the schedule that it had, and fails aloud."""


def plans_by_file(
    project: Project,
    kind: Literal["suites", "monitors", "experiments"],
    flow: Flow[..., Any],
    parameter: str,
    complete: Callable[[Plan, Path], Plan],
) -> Iterator[Plan]:
    """Yield a plan for each file, which the flow gets as `parameter`, relative to the project.

    `complete` reads the file and returns the plan with its schedule, by `dataclasses.replace`.
    """
    paths = project.files(kind)
    stems = [path.stem for path in paths]
    for path in paths:
        name = path.stem if stems.count(path.stem) == 1 else path.name
        plan = Plan(flow, name, {parameter: f"{kind}/{path.name}"})
        try:
            yield complete(plan, path)
        except (EvalcoreError, OSError) as error:
            yield replace(plan, problem=str(error))
