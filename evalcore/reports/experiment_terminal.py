"""An experiment's analysis and its plan in the terminal."""

from datetime import tzinfo
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from evalcore.experiments.wording import duration, listed
from evalcore.reports import numbers, terminal
from evalcore.reports.experiment_view import (
    DECISIONS,
    METHOD,
    Line,
    MetricView,
    Summary,
    best_sentence,
    by_sureness,
    metric_views,
    reach,
    split_sentence,
)

if TYPE_CHECKING:
    from evalcore.experiments.states import Record

_STYLES = {"good": "green", "bad": "red", "warn": "yellow", "info": "cyan", "muted": ""}
_BLOCKS = "▁▂▃▄▅▆▇█"
_WIDE = 100
_MOST_LINES = 6


def print_experiment(summary: Summary, zone: tzinfo) -> None:
    out = terminal.console()
    terminal.heading(out, " · ".join(filter(None, [summary["experiment"], summary.get("state")])))
    if summary["hypothesis"]:
        out.print(terminal.plain(summary["hypothesis"]))
    out.print(terminal.plain(split_sentence(summary), "dim"))
    for metric in metric_views(summary) if summary["split"]["users"] else ():
        out.print()
        out.print(terminal.plain(metric.name, "bold"), terminal.plain(f"({metric.about})", "dim"))
        headers, rows = metric.spread_table()
        out.print(terminal.table(headers, rows, numeric=range(1, len(headers))))
        for title, lines in (
            ("Vs control", metric.lines),
            ("Main effect", metric.main_effects),
            ("Interaction", metric.interactions),
        ):
            if lines:
                _print_differences(out, title, lines)
        _print_histories(out, metric, zone)
    out.print()
    out.print(terminal.plain(METHOD, "dim"), end="\n\n")
    style = _STYLES[DECISIONS[summary["decision"]][1]]
    out.print(terminal.plain(summary["conclusion"], f"bold {style}"))
    notes = [terminal.plain(note, "dim") for note in summary["notes"]]
    out.print(terminal.bullets(filter(None, [*summary["reasons"], best_sentence(summary), *notes])))
    if summary.get("report"):
        out.print(f"Report: {summary['report']}", soft_wrap=True)


def _print_differences(out: Console, title: str, lines: list[Line]) -> None:
    """Of a long list, only the significant and the surest lines are shown."""
    surest = by_sureness(lines)[:_MOST_LINES]
    shown = [line for line in lines if line in surest or line.figures["significant"]]
    out.print()
    out.print(_differences(title, shown, wide=out.width >= _WIDE))
    if hidden := len(lines) - len(shown):
        rest = f"{hidden} more, none significant: --html and --json give them all."
        out.print(terminal.plain(rest, "dim"))


def _differences(title: str, lines: list[Line], *, wide: bool) -> Table:
    span, relative, half = reach(lines), "relative" in lines[0].figures, 12 if wide else 7
    rows = [
        [
            line.label,
            Text.assemble((line.diff, "bold"), *([f"\n{line.relative}"] if relative else [])),
            Text(f"{line.interval}\n{line.relative_interval}" if relative else line.interval),
            Text("\n").join(
                [
                    _plot(line, span, half),
                    Text(line.outcome.center(2 * half + 1), _STYLES[line.tone]),
                ]
            ),
            numbers.p_value(line.figures["p"]),
            numbers.p_value(line.figures["p_fixed"]),
        ]
        for line in lines
    ]
    headers = [title, "Difference", "Interval", "", "p", "Fixed p"]
    table = terminal.table(headers, rows, numeric=(1, 2, 4, 5))
    for column in table.columns[1:]:
        column.no_wrap = True
    return table


def _plot(line: Line, span: float, half: int) -> Text:
    """Draw the interval round a zero line. It touches that line only if it holds zero."""
    diff, low, high = (line.figures[key] for key in ("diff", "low", "high"))
    cells = [" "] * (2 * half + 1)
    cells[half] = "│"

    def cell(value: float) -> int:
        steps = max(1, round(abs(value) / span * half)) if value else 0
        return half + (steps if value > 0 else -steps)

    if diff is not None:
        for at in range(
            cell(-span if low is None else low), cell(span if high is None else high) + 1
        ):
            cells[at] = "┼" if at == half else "─"
        cells[cell(diff)] = "●"
    return Text("".join(cells), _STYLES[line.tone])


def _print_histories(out: Console, metric: MetricView, zone: tzinfo) -> None:
    histories, rows = metric.histories(), []
    for history in histories:
        known = [value for value in history.diff if value is not None]
        low, high = min(known), max(known)
        scale = (len(_BLOCKS) - 1) / (high - low or 1)
        spark = "".join(
            "·" if v is None else _BLOCKS[round((v - low) * scale)] for v in history.diff
        )
        ends = (metric.difference(value) for value in (known[0], known[-1]))
        rows.append([history.variant, next(ends), Text(spark, "cyan"), next(ends)])
    if rows:
        since = f"since {numbers.moment(histories[0].times[0], zone)}"
        out.print()
        out.print(terminal.table(["Over time", "First", since, "Last"], rows, numeric=(1, 3)))


def print_plan(plan: Summary) -> None:
    out = terminal.console()
    days = f", about {duration(plan['days'])}" if plan["days"] else ""
    terminal.heading(out, f"{plan['users']:,} users{days}")
    out.print(
        terminal.plain(
            f"By then, a true difference of {plan['effect']:+.4g} in {plan['metric']} "
            f"({plan['standard_effect']:.2g} standard deviations) is found with a chance of "
            f"{numbers.percent(plan['power'])} or more. You may look at any time, and stop when "
            "it is."
        ),
        end="\n\n",
    )
    rows = [[name, numbers.count(users)] for name, users in plan["variants"].items()]
    out.print(terminal.table(["Variant", "Users"], rows, numeric=[1]))
    assumed = {"a baseline": plan["baseline"], "a standard deviation": plan["sd"]}
    figures = [f"{what} of {numbers.number(n)}" for what, n in assumed.items() if n is not None]
    if plan["response_rate"] < 1:
        figures.append(f"values from {numbers.percent(plan['response_rate'])} of the users")
    lines = [
        f"This assumes {listed(figures)}.",
        f"A test that may be read only once would need {plan['fixed_horizon_users']:,} users.",
    ]
    if tuned := plan["tuned"]:
        lines.append(
            f"With `planned_sample_size: {tuned['planned_sample_size']}` in the file before the "
            f"start, {tuned['users']:,} users are enough."
        )
    if not plan["days"]:
        lines.append("--users-per-day gives the duration.")
    out.print()
    out.print(terminal.bullets(lines))


def print_experiments(records: list["Record"], zone: tzinfo) -> None:
    rows = [
        [
            record.name,
            record.state,
            *(numbers.moment(time, zone) for time in (record.started, record.ended)),
            numbers.count(record.users),
            DECISIONS[record.decision][0] if record.decision else numbers.UNKNOWN,
        ]
        for record in records
    ]
    headers = ["Experiment", "State", "Started", "Ended", "Users", "Last analysis"]
    nothing = "There are no experiments. Each is a file in experiments/."
    terminal.console().print(terminal.table(headers, rows, numeric=[4]) if rows else nothing)
