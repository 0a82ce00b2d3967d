"""evalcore compare"""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from evalcore.cli.output import OUTPUT_FILE, json_option, open_project, print_json


@click.command("compare")
@click.argument("baseline")
@click.argument("candidate")
@click.option("--tolerance", type=click.FloatRange(0, 1), help="Pass drops up to this size.")
@click.option("--pairwise", is_flag=True, help="Also ask the LLM judge which answer is better.")
@click.option("--html", type=OUTPUT_FILE, help="Also write a page with the answers side by side.")
@click.option("--markdown", type=OUTPUT_FILE, help="Also write a Markdown summary.")
@json_option
def command(
    baseline: str,
    candidate: str,
    tolerance: float | None,
    pairwise: bool,
    html: Path | None,
    markdown: Path | None,
    as_json: bool,
) -> None:
    """Test whether the run CANDIDATE is worse than BASELINE, sample by sample.

    A run is an id, a unique part of one, `latest`, or a suite's name for its newest run.
    BASELINE may also be an exported baseline file.
    """
    from evalcore.reports import comparison_page
    from evalcore.runs.baseline_files import named_baseline
    from evalcore.runs.compare_runs import compare_runs, judge_in_pairs
    from evalcore.runs.records import EXIT_STATUS, find_run
    from evalcore.store import files

    with open_project() as (project, store), redirect_stdout(sys.stderr):
        old, new = named_baseline(store, baseline), find_run(store, candidate)
        compared = compare_runs(store, old, new, tolerance=tolerance)
        summary = compared.summary
        if pairwise:
            summary["pairwise"] = judge_in_pairs(project, store, old, new)
    if html:
        page = comparison_page.comparison_page(summary, compared.examples)
        files.write_bytes(str(html), page.encode())
    if markdown:
        document = comparison_page.comparison_document(summary, compared.examples)
        files.write_bytes(str(markdown), document.encode())
    if as_json:
        print_json(summary)
    else:
        comparison_page.print_compared(summary, compared.examples)
    sys.exit(EXIT_STATUS[summary["verdict"]])
