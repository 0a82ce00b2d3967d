"""evalcore deploy"""

import os
from pathlib import Path

import click

from evalcore.cli.engine import use_server
from evalcore.cli.output import note
from evalcore.errors import InputError


@click.command("deploy")
@click.option("--pool", default="evalcore", show_default=True, help="The work pool.")
@click.option("--folder", help="The project folder as the workers see it. Default: as it is here.")
@click.option(
    "--yaml",
    "yaml_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a prefect.yaml with the deployments, and register nothing.",
)
def command(pool: str, folder: str | None, yaml_file: Path | None) -> None:
    """Register the project's deployments on a work pool of the server in PREFECT_API_URL."""
    from evalcore.deployments.environment import client_environment
    from evalcore.settings.project import PROJECT_FILE, find_project
    from evalcore.store import files

    project = find_project()
    if not yaml_file and not os.environ.get("PREFECT_API_URL"):
        raise InputError("Set PREFECT_API_URL to your server. Without one, use `evalcore up`.")
    with client_environment({}) if yaml_file else use_server({}):
        from evalcore.deployments.catalog import project_plans
        from evalcore.deployments.connection import server_faults_explained
        from evalcore.deployments.definitions import Site, prefect_yaml
        from evalcore.deployments.registry import Registry, ensure_pool
        from evalcore.deployments.supervisor import tell_about

        plans = project_plans(project, on_pool=True)
        if problems := [plan.problem for plan in plans if plan.problem]:
            raise InputError("\n".join(problems))
        # Feedback and experiments need no file, so a project may well have nothing but its store.
        marks = (PROJECT_FILE, ".evalcore", "experiments")
        is_project = any((project.folder / name).exists() for name in marks)
        if not is_project and not any(plan.parameters for plan in plans):
            raise InputError(
                f"{project.folder} has no suite, monitor, experiment or {PROJECT_FILE}. "
                "Run this in a project folder."
            )
        site = Site(folder or str(project.folder), project.settings.timezone, pool)
        if yaml_file:
            files.write_bytes(str(yaml_file), prefect_yaml(plans, site).encode())
            note(f"Wrote {len(plans)} deployments to {yaml_file}.")
            return
        with server_faults_explained():
            if ensure_pool(pool):
                note(f"Created the process work pool '{pool}'.")
            for plan in Registry().synchronize(plans, site):
                tell_about(plan, site)
    click.echo(f"Registered {len(plans)} deployments. To run them, where {site.folder} is:")
    click.echo(f"  DO_NOT_TRACK=1 prefect worker start --pool '{pool}'")
