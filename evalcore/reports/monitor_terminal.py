"""A monitor's dashboard and incidents in the terminal."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from evalcore.monitoring.dashboard import Dashboard
from evalcore.monitoring.incidents import Incident
from evalcore.reports import incident_text as words
from evalcore.reports import monitor_view as view
from evalcore.reports import terminal
from evalcore.reports.monitor_plot import AXIS_WIDTH, LEGEND, LEVEL_STYLES, plot

_LISTED_INCIDENTS = 15
_STYLES = LEVEL_STYLES | {"ok": "green"}


def plot_width(out: Console) -> int:
    return max(20, out.width - AXIS_WIDTH - 1)


def _styled(word: str) -> Text:
    return terminal.plain(word, _STYLES[word])


def incident_table(incidents: Sequence[Incident], zone: tzinfo) -> Table:
    rows = [[row[0], _styled(row[1]), *row[2:]] for row in view.incident_rows(incidents, zone)]
    headers = list(view.INCIDENT_HEADERS)
    if len({incident.monitor for incident in incidents}) > 1:
        headers.insert(1, "Monitor")
        for row, incident in zip(rows, incidents, strict=True):
            row.insert(1, incident.monitor)
    table = terminal.table(headers, rows, numeric=[0])
    for column in table.columns[:-1]:
        column.no_wrap = True
    return table


def print_dashboard(out: Console, board: Dashboard, zone: tzinfo) -> None:
    terminal.heading(out, " ".join(filter(None, ["Monitor", board.state.name, board.slice])))
    out.print(view.scope(board, zone))
    for graph in board.graphs:
        out.print()
        title = terminal.plain(graph.name, "bold")
        out.print(title, terminal.plain(view.definition(graph), "dim"), sep="  ")
        out.print(plot(graph, board, zone, plot_width(out)), no_wrap=True)
    out.print(" " * AXIS_WIDTH + LEGEND + "\n", style="dim")
    rows = [[*row[:-1], _styled(row[-1])] for row in view.metric_rows(board)]
    out.print(terminal.table(view.METRIC_HEADERS, rows, numeric=range(1, 6)))
    if board.slices and not board.slice:
        headers, slices = view.slice_table(board)
        terminal.heading(out, "Latest by slice")
        out.print(terminal.table(headers, slices, numeric=range(1, len(headers))))
    terminal.heading(out, "Incidents" if board.incidents else "No incidents in this range.")
    if board.incidents:
        out.print(incident_table(board.incidents[:_LISTED_INCIDENTS], zone))
    if len(board.incidents) > _LISTED_INCIDENTS:
        out.print("`evalcore incidents` lists the others.", style="dim")


def print_incident(
    out: Console, incident: Incident, events: Sequence[Mapping[str, Any] | None], zone: tzinfo
) -> None:
    """`events` are those of its examples, None where one is no longer stored."""
    title = terminal.plain(f"Incident {incident.id} of {incident.monitor}", "bold")
    out.print(title, _styled(incident.level), incident.kind, sep="  ")
    out.print(terminal.plain(words.summary(incident)))
    out.print(words.history(incident, zone) + ("" if incident.resolved else " It is still open."))
    for example, event in zip(incident.examples, events, strict=True):
        terminal.heading(out, f"Example: {words.example_name(example, zone)}")
        fields = (event or {}).items()
        lines = (terminal.plain(f"{name}: {value}", width=300) for name, value in fields)
        out.print(terminal.bullets(lines) if event else "It is no longer stored.")
