"""What route modules share: the project and store, and the way a feature joins the site."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from markupsafe import Markup

from evalcore.reports.html import environment
from evalcore.settings.project import Project
from evalcore.store.store import Store

TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Feature:
    """A part of the site: the `feature` of a module in `routes`. The site guards its routers."""

    position: int
    """Orders the navigation and the home page."""
    pages: APIRouter = field(default_factory=APIRouter)
    """For the owner only."""
    api: APIRouter = field(default_factory=APIRouter)
    """Served under /v1, for the live application's token or the owner's."""
    rater_pages: APIRouter = field(default_factory=APIRouter)
    navigation: dict[str, str] = field(default_factory=dict)
    """Labels and their paths."""
    home_cards: Callable[["Site"], Markup] | None = None
    """Gives headline figures for the home page, or nothing while the feature is unused."""


@dataclass(frozen=True)
class Site:
    project: Project
    store: Store
    features: Sequence[Feature]

    @cached_property
    def _cookie_prefix(self) -> str:
        # Cookies ignore the port, so two projects on one machine would overwrite each other's.
        return "evalcore-" + hashlib.sha256(self.store.root.encode()).hexdigest()[:8]

    def cookie_name(self, purpose: str) -> str:
        return f"{self._cookie_prefix}-{purpose}"

    def render(self, template: str, /, **context: Any) -> Markup:
        """Render a template, which also gets `zone`, the project's time zone."""
        found = environment(TEMPLATES).get_template(template)
        return Markup(found.render({"zone": self.project.zone} | context))


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _current_site(request: Request) -> Site:
    return site_of(request)


CurrentSite = Annotated[Site, Depends(_current_site)]
