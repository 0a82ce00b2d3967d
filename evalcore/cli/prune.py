"""evalcore runs prune"""

from dataclasses import asdict
from datetime import timedelta

import click

from evalcore.cli.output import json_option, open_project, print_json


@click.command("prune")
@click.option(
    "--days",
    type=click.FloatRange(0, 36_500),
    default=90,
    show_default=True,
    help="Free what is older than this.",
)
@click.option(
    "--keep",
    type=click.IntRange(min=0),
    default=10,
    show_default=True,
    help="Always keep this many of each suite's newest runs.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@json_option
def command(days: float, keep: int, dry_run: bool, as_json: bool) -> None:
    """Delete old runs and unused cache entries. Baselines and runs under review stay."""
    from evalcore.review.reviews import runs_under_review
    from evalcore.runs.pruning import prune

    with open_project() as (_, store):
        pruned = prune(
            store,
            older_than=timedelta(days),
            keep=keep,
            spare=runs_under_review(store),
            dry_run=dry_run,
        )
    if as_json:
        print_json(asdict(pruned))
        return
    verb = "Would delete" if dry_run else "Deleted"
    click.echo(f"{verb} {len(pruned.runs):,} runs and {pruned.cache_entries:,} cache entries.")
    for run in pruned.runs:
        click.echo(f"  {run}")
