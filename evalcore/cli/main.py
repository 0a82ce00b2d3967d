"""The command's entry point: finds the subcommand and turns errors into exit statuses."""

import sys
from importlib import import_module

import click

from evalcore.cli.output import report_error, show_library_messages
from evalcore.errors import EvalcoreError, suggest

# Each command is `command` in the module of its name. The summaries stand here so that --help
# imports none of them.
COMMANDS = {
    "init": "Write a working example project.",
    "simulate": "Fill an example project with simulated history.",
    "run": "Evaluate a suite and gate it against its baseline.",
    "runs": "List runs, or free old ones.",
    "rescore": "Score a run's stored answers again.",
    "compare": "Compare two runs, sample by sample.",
    "baseline": "Pin, show or export a suite's baseline.",
    "sweep": "Rank combinations of prompts, models and parameters.",
    "dataset": "Inspect and curate golden datasets.",
    "up": "Start Prefect, the schedules, the prompt watcher and the web application.",
    "serve": "Start the web application alone.",
    "token": "Create, list or revoke access tokens.",
    "deploy": "Register the deployments on your own Prefect work pool.",
    "notify": "Send a test message to the notification channels.",
    "review": "Collect people's ratings and calibrate the scorers.",
    "monitor": "Check production events for incidents.",
    "incidents": "List incidents.",
    "feedback": "Turn users' feedback into fixes and training data.",
    "experiment": "Plan, run and analyse A/B tests.",
    "backup": "Copy the store consistently while it is in use.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            ctx.fail(f"No such command '{cmd_name}'. {suggest(cmd_name, COMMANDS)}")
        command: click.Command = import_module(f"evalcore.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except (KeyboardInterrupt, click.Abort):
            click.echo("Interrupted. What was done is kept.", err=True)
            sys.exit(130)
        except Exception as error:
            sys.exit(_explain(error))


def _explain(error: Exception) -> int:
    from evalcore.store.faults import storage_fault

    known = error if isinstance(error, EvalcoreError) else storage_fault(error)
    if known is None:
        import traceback

        # Python's own status for a crash is 1, which here would mean "the gate failed".
        traceback.print_exception(error)
        return 3
    report_error(known)
    return known.exit_status


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evalcore-pipeline", prog_name="evalcore")
def main() -> None:
    """Find out whether your LLM application got better or worse.

    Exit status: 0 done or passed, 1 gate failed, 2 bad input or settings, 3 incomplete.
    """
    show_library_messages()
