"""Incidents and monitors' figures in words, the same in every place that shows them."""

from collections.abc import Mapping
from datetime import tzinfo
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from evalcore.events.clock import from_micros
from evalcore.monitoring.incidents import Counts, Incident
from evalcore.notify.outbox import Message
from evalcore.reports import numbers
from evalcore.reports.excerpts import one_line
from evalcore.settings.project import Project
from evalcore.store.services import web_link
from evalcore.text.personal import mask

if TYPE_CHECKING:
    from evalcore.monitoring.dashboard import Graph

TONES = {"info": "info", "warning": "warn", "error": "bad", "critical": "bad"}
_ENDINGS = {
    "recovered": "It is back to normal.",
    "settled": "It has stayed at the new level, which now counts as the usual one.",
    "lapsed": "It has no values any more.",
}


def with_unit(suffix: str) -> numbers.Format:
    return lambda value: numbers.number(value) + ("" if value is None else suffix)


def subject(incident: Incident) -> str:
    where = f" for {one_line(mask(incident.slice))}" if incident.slice else ""
    return incident.metric + where


def what_moved(incident: Incident) -> str:
    """Say what moved and by how much."""
    write, value, expected = with_unit(incident.suffix), incident.value, incident.expected
    if incident.kind == "silence":
        missing = f" About {numbers.count(expected)} were expected." if (expected or 0) >= 2 else ""
        return f"No events arrived.{missing}"
    if expected is None or write(expected) == write(value):
        moved = f"{subject(incident)} is {write(value)}"
    else:
        verb = "rose" if value > expected else "fell"
        pace = " steadily" if incident.level == "info" else ""
        size = _change(expected, value, incident.suffix)
        moved = f"{subject(incident)} {verb}{pace} from {write(expected)} to {write(value)}{size}"
    if incident.threshold is not None:
        moved += f", against the {incident.level} threshold of {write(incident.threshold)}"
    return moved + "."


def _change(before: float, after: float, suffix: str) -> str:
    if suffix == "%":
        return f" ({after - before:+.1f} points)"
    if after < 0 or before <= after / 1e6:
        return ""
    ratio = after / before
    return f" ({numbers.number(ratio)} times)" if ratio >= 3 else f" ({ratio - 1:+.0%})"


def where(incident: Incident) -> str | None:
    if not (found := incident.concentration):
        return None
    return (
        f"It is concentrated in {one_line(mask(found['slice']))}, which has "
        f"{found['traffic']:.0%} of the events and {found['share']:.0%} of the change."
    )


def summary(incident: Incident) -> str:
    return " ".join(filter(None, [what_moved(incident), where(incident)]))


def escalation(incident: Incident, zone: tzinfo) -> str | None:
    """Say when the figures are from, if that is later than the opening."""
    return f"Escalated {numbers.moment(at, zone)}." if (at := incident.escalated) else None


def history(incident: Incident, zone: tzinfo) -> str:
    parts = [f"Opened {numbers.moment(incident.opened, zone)}.", escalation(incident, zone)]
    if incident.resolved:
        parts.append(f"Resolved after {duration(incident)}. {ending(incident)}")
    return " ".join(filter(None, parts))


def ending(incident: Incident) -> str | None:
    return incident.ending and _ENDINGS[incident.ending]


def duration(incident: Incident) -> str:
    if incident.resolved is None:
        return "open"
    return numbers.seconds((incident.resolved - incident.opened).total_seconds())


def example_path(incident: Incident, example: Mapping[str, Any]) -> str:
    query = {key: example[key] for key in ("id", "time") if example[key] is not None}
    return f"/monitors/{quote(incident.monitor)}/event?{urlencode(query)}"


def example_name(example: Mapping[str, Any], zone: tzinfo) -> str:
    if example["id"] is not None:
        return one_line(example["id"], 60)
    return f"the event at {from_micros(example['time']).astimezone(zone):%Y-%m-%d %H:%M:%S}"


def counts_sentence(counts: Counts) -> str:
    if not counts.total:
        return "No incidents in the last 24 hours."
    levels, metrics = (
        ", ".join(f"{name} {count:,}" for name, count in by.items() if count)
        for by in (counts.by_level, counts.by_metric)
    )
    total = numbers.counted(counts.total, "incident")
    return f"{total} open within the last 24 hours. By level: {levels}. By metric: {metrics}."


def trend_words(graph: "Graph") -> str:
    if graph.trend is None:
        return numbers.UNKNOWN
    direction, start, end = graph.trend
    if not direction:
        return "steady"
    return ("rising" if direction > 0 else "falling") + _change(start, end, graph.metric.suffix)


def incident_document(incident: Incident, project: Project) -> dict[str, Any]:
    """Return the incident as `--json` prints it."""
    names = ["id", "monitor", "metric", "kind", "level", "opened", "escalated", "resolved"]
    names += ["ending", "value", "expected", "threshold", "concentration"]
    examples = [
        {
            "id": example["id"],
            "timestamp": example["time"] and from_micros(example["time"]),
            "value": example["value"],
            "link": _link(project, example_path(incident, example)),
        }
        for example in incident.examples
    ]
    return {name: getattr(incident, name) for name in names} | {
        "slice": incident.slice or None,
        "summary": summary(incident),
        "examples": examples,
        "link": _link(project, f"/incidents/{incident.id}"),
    }


def _link(project: Project, path: str) -> str:
    return web_link(project, path) or path


def incident_message(incident: Incident, project: Project) -> Message:
    """Return the notification of the incident's present state: figures, ids and a link."""
    zone, level = project.zone, incident.level
    lines = [summary(incident), history(incident, zone)]
    if incident.resolved:
        news, title = "resolved", f"Resolved ({level})"
    else:
        news, title = level, f"Escalated to {level}" if incident.announced else level.capitalize()
    if incident.examples:
        names = (mask(example_name(example, zone)) for example in incident.examples)
        lines.append(f"Examples: {', '.join(names)}.")
    what = "traffic stopped" if incident.kind == "silence" else subject(incident)
    parts = [incident.monitor, incident.metric, incident.occasion, news]
    return Message(
        ":".join(["incident", *parts]),
        f"{title}: {what} in {incident.monitor}",
        "\n".join([*lines, f"Details: evalcore incidents {incident.id}"]),
        web_link(project, f"/incidents/{incident.id}"),
    )
