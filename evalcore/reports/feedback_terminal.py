"""Feedback, its report and an export in the terminal."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Any

from rich.text import Text

from evalcore.feedback.analysis.analyst import Comment
from evalcore.feedback.records import Feedback
from evalcore.feedback.training.writing import REASONS
from evalcore.reports import feedback_view as view
from evalcore.reports.diffs import text_diff
from evalcore.reports.excerpts import printable
from evalcore.reports.feedback_files import export_sentence
from evalcore.reports.numbers import count, moment
from evalcore.reports.terminal import bullets, console, heading, plain, table

# The marks are those of `git diff --word-diff`, so that a diff reads without colour too.
_DIFF = {
    "same": ("{}", ""),
    "removed": ("[-{}-]", "red"),
    "added": ("{{+{}+}}", "green"),
    "skipped": ("… {} …\n", "dim"),
}


def print_list(items: Sequence[Feedback], total: int, zone: tzinfo) -> None:
    out = console()
    if not items:
        out.print("There is no such feedback.")
        return
    rows = [
        [
            item.id,
            f"{item.timestamp.astimezone(zone):%Y-%m-%d %H:%M}",
            item.type + (f" {item.rating}/5" if item.rating else ""),
            item.state,
            plain(item.user, width=12),
            plain(item.comment or item.best_answer or item.question, width=max(out.width - 78, 16)),
        ]
        for item in items
    ]
    grid = table(["Id", "When", "Type", "State", "User", "Says"], rows)
    grid.columns[0].no_wrap = True  # It is there to be copied.
    out.print(grid)
    if total > len(items):
        out.print(plain(f"The newest {len(items):,} of {total:,}. --limit shows more.", "dim"))


def _diff(before: str | None, after: str | None) -> Text:
    text = Text()
    for change, piece in text_diff(before, after):
        marks, style = _DIFF[change]
        words = printable(piece) if change == "same" else printable(piece).rstrip("\n")
        text.append(marks.format(words) + "\n" * (piece.endswith("\n") and change != "same"), style)
    text.rstrip()
    return text


def print_feedback(item: Feedback, zone: tzinfo) -> None:
    out = console()
    out.print(plain(f"{item.id}: {item.type}, {item.state}", "bold"))
    facts = {
        "When": moment(item.timestamp, zone),
        "User": item.user,
        "Rating": item.rating,
        "Event": item.event,
        "Tags": ", ".join(item.tags),
        "Classes": ", ".join(item.classes),
        "Golden dataset": item.golden,
        "Reviewer": item.reviewer,
        "Reason": item.reason,
    }
    out.print(plain("  ".join(f"{name}: {value}." for name, value in facts.items() if value)))
    texts = {
        "Context": "\n".join(item.context),
        "Question": item.question or f"(Its event {item.event} has not arrived.)",
        "Comment": item.comment,
        "Answer": None if item.best_answer else item.answer,
    }
    for name, text in texts.items():
        if text:
            heading(out, name)
            out.print(Text(printable(text)))
    if item.best_answer:
        heading(out, "Answer, as corrected")
        out.print(_diff(item.answer, item.best_answer))


def print_comments(comments: Sequence[Comment], queued: int) -> None:
    out = console()
    faulted = [comment for comment in comments if comment.classes]
    rows = [[c.id, ", ".join(c.classes or ()), plain(c.text, width=200)] for c in faulted[:50]]
    if rows:
        out.print(table(["Id", "Classes", "Comment"], rows))
    counts = f"Analysed: {len(comments):,}. Complaints: {len(faulted):,}. Still queued: {queued:,}."
    out.print(plain(counts))


def print_report(summary: view.Summary) -> None:
    out, figures = console(), range(1, 5)
    out.print(plain(view.title(summary), "bold"))
    out.print(plain(f"{view.satisfaction_sentence(summary)} {view.change_sentence(summary)}"))
    out.print(plain(summary["satisfaction"]["denominator"], "dim"))
    for subject, rows in (
        ("Type", view.count_rows(summary, "types")),
        ("Rating", view.count_rows(summary, "ratings")),
        ("Complaint", view.complaint_rows(summary)),
    ):
        out.print()
        out.print(table(view.count_headers(summary, subject), rows, numeric=figures))
    out.print(plain(view.complaints_note(summary), "dim"))
    if themes := summary["themes"]:
        heading(out, "Recurring themes")
        out.print(bullets(_group(theme, ", ".join(theme["classes"])) for theme in themes))
    if suggestions := summary["suggestions"]:
        heading(out, "Suggestions")
        out.print(bullets(_group(each, each["priority"]) for each in suggestions))
    out.print()
    out.print(table(view.TRAINING_HEADERS, view.training_rows(summary), numeric=figures))
    out.print()
    out.print(plain(f"Report: {summary['report']}"), soft_wrap=True)


def _group(group: dict[str, Any], label: str) -> Text:
    return Text.assemble(
        f"{count(group['count'])} x ", plain(group["title"], width=80), f" ({label})"
    )


def print_export(export: dict[str, Any]) -> None:
    out = console()
    out.print(plain(export_sentence(export)), soft_wrap=True)
    if dropped := [[count(n), REASONS[name]] for name, n in export["dropped"].items() if n]:
        out.print(table(["Dropped", "Why"], dropped, numeric=[0]))
