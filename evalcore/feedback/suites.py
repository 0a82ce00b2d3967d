"""What the project's suites mean for feedback: their datasets and their safety rules."""

from pathlib import Path

from evalcore.errors import InputError
from evalcore.settings.project import Project
from evalcore.settings.scorers import SafetySettings
from evalcore.settings.suite import Suite, load_suite


def project_suites(project: Project) -> list[Suite]:
    """A suite that cannot be read is an error: passing over it would pass over its rules."""
    suites = []
    for path in project.files("suites"):
        try:
            suites.append(load_suite(path))
        except InputError as error:
            raise InputError(f"Cannot tell what {path.name} evaluates on. {error}") from None
    return suites


def safety_settings(suites: list[Suite]) -> list[SafetySettings]:
    return [each for suite in suites for each in suite.scorers if isinstance(each, SafetySettings)]


def public_contacts(suites: list[Suite]) -> frozenset[str]:
    """Return the addresses and numbers that answers may give out, and that so stay unmasked."""
    return frozenset(value for safety in safety_settings(suites) for value in safety.allow)


def shown_path(project: Project, path: Path) -> str:
    inside = path.is_relative_to(project.folder)
    return (path.relative_to(project.folder) if inside else path).as_posix()
