"""Analysing a started experiment, and acting on what the analysis finds."""

import json
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import numpy as np
from sqlalchemy import select, update

from evalcore.errors import InputError
from evalcore.experiments.analysis import summarize
from evalcore.experiments.conclusion import HARM
from evalcore.experiments.measuring import iso_time
from evalcore.experiments.rows import Rows
from evalcore.experiments.states import Record, move, read_records
from evalcore.experiments.stored_rows import stored_rows
from evalcore.experiments.traffic import BROKEN_P
from evalcore.notify.outbox import Message, enqueue
from evalcore.settings.experiment import Experiment
from evalcore.settings.project import Project
from evalcore.store.schema.experiments import experiments
from evalcore.store.services import web_link
from evalcore.store.simulated import NOTICE, is_simulated
from evalcore.store.store import Store

_column = experiments.c


def analyze_stored(store: Store, record: Record) -> dict[str, Any]:
    """Return the summary. A completed experiment's is kept, and outlives the events behind it."""
    if record.started is None:
        raise InputError(
            f"The experiment {record.name} has not been started. Start it, or give a table of "
            "its results with --data."
        )
    this, now = _column.name == record.name, datetime.now(UTC)
    with store.read() as connection:
        kept = connection.execute(select(experiments).where(this)).one()
    if kept.summary:
        return dict(json.loads(kept.summary))
    completed, rows = record.state == "completed", stored_rows(store, record)
    summary = summarize(
        record.design,
        rows,
        until=record.periods[-1][1] or now,
        completed=completed,
        earlier_winner=kept.winner,
    )
    summary["notes"] += _silent_metrics(record.design, rows)
    if rows.unassigned:
        summary["notes"].append(
            f"Values left out because their user was never assigned: {rows.unassigned:,}."
        )
    if is_simulated(store):
        summary["notes"].append(NOTICE)
    if kept.refused:
        cause = kept.refusal + "." * (kept.refusal[-1] != "?")
        summary["notes"].append(f"Items refused: {kept.refused:,}, the latest because {cause}")
    summary |= {
        "state": record.state,
        "started": iso_time(record.started),
        "ended": record.ended and iso_time(record.ended),
    }
    latest = {
        "analysed": now,
        "decision": summary["decision"],
        "users": summary["split"]["users"],
        "summary": json.dumps(summary) if completed else None,
    }
    if summary["decision"] == "ship":
        latest["winner"] = summary["winner"]
    with store.write() as connection:
        unsealed = update(experiments).where(this, _column.summary.is_(None))
        connection.execute(unsealed.values(latest))
    return summary


def _silent_metrics(design: Experiment, rows: Rows) -> list[str]:
    """A misspelt column would otherwise look like users who are slow to come."""
    notes = []
    for name, metric in design.metrics.items():
        if rows.user.size and np.isnan(rows.values[name]).all():
            source = f"a logged `{metric.event}` with their `user`" if metric.event else "`record`"
            notes.append(f"No assigned user has given {name} yet. It comes from {source}.")
    return notes


def running_names(store: Store) -> list[str]:
    with store.read() as connection:
        return sorted(
            n for n, record in read_records(connection).items() if record.state == "running"
        )


def _occasion(summary: dict[str, Any]) -> str | None:
    """Name the news in a summary, if any. Each kind is told once.

    A check that is read every hour fires by chance at some hour, so a fault needs a sequential p.
    """
    if summary["decision"] != "invalid":
        return "decided" if summary["decision"] in ("ship", "keep_control") else None
    if not summary["split"]["ok"]:
        return "split" if summary["split"]["p_sequential"] < BROKEN_P else None
    primary = summary["metrics"][0]["name"]
    biased = [r for r in summary["results"] if r["metric"] == primary and r["response_differs"]]
    certain = any(r["significant"] and r["response_p"] < BROKEN_P for r in biased)
    return "responses" if certain else None


def check(store: Store, project: Project, name: str) -> dict[str, Any]:
    """Analyse, queue a message about anything that is news, and pause if harm calls for it."""
    with store.read() as connection:
        record = read_records(connection, name)[name]
        announced = set(connection.scalar(select(_column.harmed).where(_column.name == name)) or ())
    summary = analyze_stored(store, record)
    harmed = {result["variant"] for result in summary["results"] if result["harmed"]}
    # After a person has resumed it, the same harm does not pause it again.
    new_harm = summary["split"]["ok"] and not harmed <= announced
    pausing = new_harm and record.design.pause_on_harm

    def announce(occasion: str, title: str, lines: list[str]) -> None:
        link = web_link(project, f"/experiments/{quote(name)}")
        key, body = f"experiment:{name}:{occasion}", "\n".join(lines)
        enqueue(store, project, Message(key, f"Experiment {name}: {title}", body, link))

    if occasion := _occasion(summary):
        announce(occasion, summary["conclusion"], summary["reasons"])
    if new_harm:
        paused = ["It is paused: everyone now gets the control."] if pausing else []
        title = HARM if occasion else summary["conclusion"]
        announce(f"harm:{len(announced | harmed)}", title, [*summary["reasons"], *paused])
        with store.write() as connection:
            values = {"harmed": sorted(announced | harmed)}
            connection.execute(update(experiments).where(_column.name == name).values(values))
            if pausing and read_records(connection, name)[name].state == "running":
                summary["state"] = move(connection, name, "paused", HARM).state
    return summary
