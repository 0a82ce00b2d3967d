"""Shows the gate catching a careless prompt, with a real local model and real Prefect flows.

Each call works in a new folder under demo/. The exit status is 0 only if the good prompt passes
and the careless one fails.
"""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import click

from evalcore.api.example import write_example
from evalcore.runs.records import EXIT_STATUS

DEMOS = Path(__file__).resolve().parent.with_name("demo")


def own_environment() -> dict[str, str]:
    """Keep the demo out of your store and Prefect server, and let it pin a baseline in CI."""
    foreign = {"CI", "EVALCORE_STORE", "EVALCORE_DATABASE_URL"}
    return {
        name: value
        for name, value in os.environ.items()
        if name not in foreign and not name.startswith("PREFECT_")
    }


def evaluate(project: Path, title: str, label: str, expected: str) -> None:
    arguments = ["run", "suites/support.yaml", "--prefect", "--label", label]
    click.secho(f"\n{title}", bold=True)
    click.secho(f"$ evalcore {shlex.join(arguments)}", dim=True)
    command = [sys.executable, "-m", "evalcore", *arguments]
    status = subprocess.run(command, cwd=project, env=own_environment(), check=False).returncode
    if status != EXIT_STATUS[expected]:
        sys.exit(f"This run should have {expected}, but it ended with status {status}.")


def main() -> None:
    project = DEMOS / time.strftime("%Y%m%d-%H%M%S")
    write_example(project)
    click.echo(f"Wrote the example project to {project}")
    evaluate(project, "1. SmolLM2 answers with the good prompt.", "good prompt", "passed")

    prompt = project / "prompts" / "support.md"
    good = prompt.read_bytes()
    prompt.write_bytes(prompt.with_name("careless.md").read_bytes())
    try:
        title = "2. A hasty edit drops the shop's policy from the prompt."
        evaluate(project, title, "careless prompt", "failed")
    finally:
        prompt.write_bytes(good)

    click.secho("\nThe gate caught the careless prompt.", fg="green", bold=True)
    click.echo("Open the report above in a browser. To see both runs in Prefect:")
    program = Path(sys.executable).with_name("evalcore")
    click.echo(f"  cd {shlex.quote(str(project))} && {shlex.quote(str(program))} up")


if __name__ == "__main__":
    main()
