"""The steps of a run as tasks, and what its flow run shows and tells afterwards."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from evalcore.api.evaluation import PLAIN_STEPS
from evalcore.notify.heartbeat import send_heartbeat
from evalcore.notify.outbox import deliver
from evalcore.runs.announcements import announce_verdict
from evalcore.runs.flow_links import link_flow_run
from evalcore.runs.job import Chunk
from evalcore.runs.pipeline import Steps
from evalcore.runs.records import Run
from evalcore.runs.schedules import mark_covered
from evalcore.settings.project import Project
from evalcore.settings.suite import Suite
from evalcore.store import files
from evalcore.store.services import web_link
from evalcore.store.store import Store
from evalcore.tasks.artifacts import artifact_key, publish_link, publish_markdown, publish_table
from evalcore.tasks.base import step
from evalcore.tasks.flow_runs import OWN_SERVER, current_server, page_of


def by_rows(verb: str) -> Callable[[dict[str, Any]], str]:
    def name(arguments: dict[str, Any]) -> str:
        chunk: Chunk = arguments["chunk"]
        return f"{verb} {chunk.first + 1}-{chunk.first + chunk.rows}"

    return name


TASK_STEPS = Steps(
    load=step(PLAIN_STEPS.load, name="load"),
    invoke=step(PLAIN_STEPS.invoke, name="invoke", run_name=by_rows("invoke")),
    score=step(PLAIN_STEPS.score, name="score", run_name=by_rows("score")),
    merge=step(PLAIN_STEPS.merge, name="merge"),
    gate=step(PLAIN_STEPS.gate, name="gate"),
    report=step(PLAIN_STEPS.report, name="report"),
)


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


def _publish(project: Project, run: Run, flow_run_id: UUID) -> None:
    """Show the report and the scores in Prefect, and link the run and the flow run both ways."""
    server = current_server()
    with Store.open(project) as store:
        link_flow_run(store, run.id, str(flow_run_id), None if server == OWN_SERVER else server)
    markdown = files.read_bytes(run.markdown).decode()
    publish_markdown(artifact_key("report", run.suite), markdown, f"Run {run.id}: {run.verdict}")
    scores = [
        {"scorer": name, "samples": score["n"]}
        | {figure: _rounded(score[figure]) for figure in ("mean", "low", "high", "pass_rate")}
        for name, score in run.summary()["scores"].items()
    ]
    publish_table(artifact_key("scores", run.suite), scores, "Means with their 95% intervals")
    if link := web_link(project, f"/runs/{run.id}"):
        publish_link(artifact_key("page", run.suite), link, "The full report, with every answer")


def _announce(project: Project, file: str, suite: Suite, run: Run, flow_run_id: UUID) -> None:
    """Tell the channels of a changed verdict, and the watchdog that the schedule held."""
    with Store.open(project) as store:
        announce_verdict(store, project, file, run, page_of(flow_run_id))
        if run.trigger == "schedule":
            mark_covered(store, file)
            if address := suite.heartbeat_url or project.settings.heartbeat_url:
                send_heartbeat(address)
        deliver(store, project)


publish = step(_publish, name="publish")
announce = step(_announce, name="notify")
