"""Puts the web application together from the modules in `routes`."""

import pkgutil
from importlib import import_module
from pathlib import Path

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.staticfiles import StaticFiles

from evalcore.reports import html
from evalcore.settings.project import Project
from evalcore.store.store import Store
from evalcore.web import access, routes, sign_in
from evalcore.web.bodies import MAX_BODY_BYTES
from evalcore.web.failures import explain_failures
from evalcore.web.site import Feature, Site

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # `no-referrer` would also blank the Origin of our own forms, which the cross-site check reads.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _features() -> list[Feature]:
    names = [module.name for module in pkgutil.iter_modules(routes.__path__)]
    found = [import_module(f"{routes.__name__}.{name}").feature for name in names]
    return sorted(found, key=lambda feature: feature.position)


async def _refuse_nul(request: Request) -> None:
    """PostgreSQL cannot look up a name that holds one."""
    if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
        raise HTTPException(400, "The address holds a NUL character.")


def create_app(project: Project, store: Store) -> FastAPI:
    """Return the application. Whoever serves it adds SECURITY_HEADERS to every response."""
    app = FastAPI(
        openapi_url=None,
        max_body_size=MAX_BODY_BYTES,
        dependencies=[Depends(access.refuse_cross_site), Depends(_refuse_nul)],
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site = site = Site(project, store, _features())
    explain_failures(app)
    for feature in site.features:
        app.include_router(
            feature.api, prefix="/v1", dependencies=[Depends(access.require_application)]
        )
        app.include_router(feature.pages, dependencies=[Depends(access.require_owner)])
        app.include_router(feature.rater_pages, dependencies=[Depends(access.require_rater)])
    app.include_router(sign_in.router)
    app.add_api_route("/health", _health)
    app.mount("/static/shared", StaticFiles(directory=html.STATIC))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return app


async def _health() -> dict[str, bool]:
    return {"ok": True}
