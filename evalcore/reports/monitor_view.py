"""The tables and sentences of a monitor's dashboard, and its Markdown for a Prefect artifact."""

from collections.abc import Sequence
from datetime import tzinfo

from evalcore.monitoring.dashboard import Dashboard, Graph
from evalcore.monitoring.incidents import Incident
from evalcore.reports import incident_text as words
from evalcore.reports import markdown, numbers
from evalcore.reports.monitor_plot import LEGEND, plot
from evalcore.settings.monitor import LEVELS
from evalcore.text.personal import mask

MARKDOWN_WIDTH = 84
METRIC_HEADERS = ["Metric", "Latest", "Expected", "Lowest", "Median", "Highest", "Trend", "State"]
INCIDENT_HEADERS = ["Id", "Level", "Kind", "Opened", "Lasted", "What happened"]
_LISTED_INCIDENTS = 20


def scope(board: Dashboard, zone: tzinfo) -> str:
    start, end = (numbers.moment(at, zone) for at in (board.times[0], board.end))
    window = numbers.seconds(board.state.monitor.window.total_seconds())
    return f"{start} to {end}: {numbers.counted(board.events, 'event')} in windows of {window}."


def gravest(incidents: Sequence[Incident]) -> str | None:
    return max((incident.level for incident in incidents), key=LEVELS.index, default=None)


def definition(graph: Graph) -> str:
    metric = graph.metric
    write = words.with_unit(metric.suffix)
    limits = "".join(f", {level} at {write(limit)}" for level, limit in metric.thresholds.items())
    return f"{metric.aggregate} of {metric.column or 'events'}{limits}"


def metric_rows(board: Dashboard) -> list[list[str]]:
    return [
        [
            graph.name,
            *map(
                words.with_unit(graph.metric.suffix),
                [graph.latest, graph.expected, *(graph.summary or [None] * 3)],
            ),
            words.trend_words(graph),
            gravest(graph.open_incidents) or "ok",
        ]
        for graph in board.graphs
    ]


def slice_table(board: Dashboard) -> tuple[list[str], list[list[str]]]:
    """Return the headers and rows of each slice's latest values."""
    metrics = board.state.monitor.watched
    names = [name for name in metrics if any(name in own for own in board.slices.values())]
    rows = [
        [name, *(words.with_unit(metrics[each].suffix)(own.get(each)) for each in names)]
        for name, own in board.slices.items()
    ]
    return ["Slice", *names], rows


def incident_rows(incidents: Sequence[Incident], zone: tzinfo) -> list[list[str]]:
    return [
        [
            str(incident.id),
            incident.level,
            incident.kind,
            numbers.moment(incident.opened, zone),
            words.duration(incident),
            " ".join(filter(None, [words.summary(incident), words.escalation(incident, zone)])),
        ]
        for incident in incidents
    ]


def dashboard_markdown(board: Dashboard, zone: tzinfo) -> str:
    """It holds figures and the masked names of slices, and no event's text."""
    headers, slices = slice_table(board)
    slices = [[mask(name), *values] for name, *values in slices]
    incidents = incident_rows(board.incidents[:_LISTED_INCIDENTS], zone)
    plots = [
        f"### {markdown.escape(graph.name)}\n\n{markdown.escape(definition(graph))}\n\n"
        + markdown.code_block(plot(graph, board, zone, MARKDOWN_WIDTH).plain)
        for graph in board.graphs
    ]
    return markdown.document(
        f"## Monitor {markdown.escape(board.state.name)}",
        scope(board, zone),
        markdown.table(METRIC_HEADERS, metric_rows(board), numeric=range(1, 6)),
        markdown.table(headers, slices, numeric=range(1, len(headers))) if slices else "",
        "### Incidents",
        markdown.table(INCIDENT_HEADERS, incidents) if incidents else "None in this range.",
        *plots,
        LEGEND,
    )
