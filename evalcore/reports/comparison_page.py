"""A comparison of two runs on its own: a page, a Markdown document and terminal output."""

from markupsafe import Markup

from evalcore.reports import markdown, numbers, terminal
from evalcore.reports.comparison import (
    Document,
    compared_html,
    comparison_markdown,
    print_comparison,
)
from evalcore.reports.html import render


def comparison_body(summary: Document, examples: Document) -> Markup:
    """Return the page's content, for a file or the web application."""
    return render(
        "comparison/body.html",
        summary=summary,
        pairwise=_pairwise_sentence(summary),
        sections=compared_html(summary, examples),
    )


def comparison_page(summary: Document, examples: Document) -> str:
    return render("comparison/file.html", summary=summary, body=comparison_body(summary, examples))


def comparison_document(summary: Document, examples: Document) -> str:
    return markdown.document(
        f"# {markdown.escape(summary['candidate'])}: {summary['verdict']}",
        markdown.bullets([*summary["reasons"], *summary["notes"]]),
        comparison_markdown(summary, examples),
        markdown.escape(_pairwise_sentence(summary)),
    )


def print_compared(summary: Document, examples: Document) -> None:
    out = terminal.console()
    print_comparison(out, summary, examples)
    if sentence := _pairwise_sentence(summary):
        terminal.heading(out, "Pairwise")
        out.print(terminal.plain(sentence))
    out.print()
    out.print(terminal.verdict(summary["verdict"]), terminal.plain(summary["candidate"], "dim"))
    out.print(terminal.bullets([*summary["reasons"], *summary["notes"]]))


def _pairwise_sentence(summary: Document) -> str:
    if not (judged := summary.get("pairwise")):
        return ""
    spread = numbers.interval(judged["low"], judged["high"], numbers.percent)
    return (
        f"Shown both answers, the judge preferred the candidate's {judged['wins']:,} times and the "
        f"baseline's {judged['losses']:,}, with {numbers.counted(judged['ties'], 'tie')} and "
        f"{judged['unjudged']:,} unjudged: a win rate of {numbers.percent(judged['win_rate'])} "
        f"({spread}). This does not affect the verdict."
    )
