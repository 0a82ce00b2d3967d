import re
import socket
from pathlib import Path

import httpx
import pytest

from evalcore.web.app import create_app
from evalcore.web.bodies import MAX_BODY_BYTES
from evalcore.web.serving import serving
from tests.support.reviews import succeed
from tests.support.site import serve
from tests.support.suites import stored_bytes

OWN = {"Sec-Fetch-Site": "same-origin"}


def signed_in(site, token, **form):
    browser = site.client()
    browser.post("/login", data={"token": token} | form).raise_for_status()
    return browser


def test_every_address_wants_a_token_of_its_own_role(site, store):
    paths = create_app(site.project, store).openapi()["paths"]
    clients = {role: site.client(role) for role in (None, "owner", "rater", "application")}
    guarded = set(paths) - {"/login", "/logout", "/health"}
    assert {"/", "/rate", "/reviews/{name}/promote", "/v1/events"} <= guarded
    for path in guarded:
        refused = {"v1": ["rater"], "rate": ["owner", "application"]}.get(
            path.split("/")[1], ["rater", "application"]
        )
        for method in paths[path]:
            address = re.sub(r"{.*?}", "1", path)
            statuses = [
                clients[role].request(method, address).status_code for role in [None, *refused]
            ]
            assert statuses == [401, *[403] * len(refused)], (method, path)


def test_revoking_a_token_ends_it_and_its_browsers_at_once(any_store, site, evalcore):
    token = succeed("token", "create", "owner", "ana")["token"]
    browser, header = signed_in(site, token), {"Authorization": f"Bearer {token}"}
    assert (
        browser.get("/runs").status_code
        == site.client().get("/", headers=header).status_code
        == 200
    )
    assert {"role": "owner", "name": "ana"}.items() <= succeed("token", "list")[0].items()
    assert evalcore("token", "create", "owner", "ana").status == 2
    assert evalcore("token", "revoke", "owner", "ana").status == 0
    assert (
        browser.get("/runs").status_code
        == site.client().get("/", headers=header).status_code
        == 401
    )
    assert evalcore("token", "revoke", "owner", "ana").status == 2


def test_the_store_holds_no_secret_and_signing_out_ends_the_cookie(site):
    browser = signed_in(site, site.owner_link)
    [cookie] = browser.cookies.jar
    assert cookie.has_nonstandard_attr("HttpOnly")
    for secret in (site.owner_token, cookie.value):
        assert secret.encode() not in stored_bytes()
    browser.post("/logout", headers=OWN)
    kept = {"Cookie": f"{cookie.name}={cookie.value}"}
    assert site.client().get("/", headers=kept).status_code == 401


def test_an_applications_token_cannot_sign_in(site):
    assert (
        site.client().post("/login", data={"token": site.token("application")}).status_code == 403
    )


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/runs?suite=a", "/runs?suite=a"), ("//other.invalid", "/"), ("/\\other.invalid", "/")],
)
def test_signing_in_leads_only_to_our_own_pages(site, wanted, reached):
    form = {"token": site.owner_token, "next": wanted}
    reply = site.client().post("/login", data=form, follow_redirects=False)
    assert reply.headers["location"] == reached


def test_a_form_is_taken_only_from_our_own_pages(site):
    browser = signed_in(site, site.owner_token)
    attempts = {
        "cross": {"Sec-Fetch-Site": "cross-site"},
        "other port": {"Sec-Fetch-Site": "same-site"},
        "other origin": {"Origin": "http://other.invalid"},
        "hidden origin": {"Origin": "null"},
        "silent": {},
        "own": OWN,
        "own origin": {"Origin": site.url},
    }
    statuses = [
        browser.post("/raters", data={"name": name}, headers=headers).status_code
        for name, headers in attempts.items()
    ]
    assert statuses == [403] * 5 + [200] * 2
    assert re.findall("<tr>\n  <th>(.*)</th>", browser.get("/raters").text) == ["own", "own origin"]


def test_a_body_over_the_limit_is_refused_with_or_without_a_length(site):
    body = b"[" + b" " * MAX_BODY_BYTES + b"]"
    application = site.client("application")
    assert application.post("/v1/events", content=body).status_code == 413
    assert application.post("/v1/events", content=iter([body])).status_code == 413


def test_failures_are_pages_for_browsers_and_json_for_programs(any_store, site):
    owner = site.client("owner")
    for path, status in {"/runs/x": 404, "/runs?page=0": 400, "/runs/%00": 400, "/x": 404}.items():
        assert "error" in owner.get(path).json()
        shown = owner.get(path, headers={"Accept": "text/html"})
        assert (shown.status_code, "Back to the overview" in shown.text) == (status, True)
    assert "script-src 'self';" in shown.headers["content-security-policy"]


def test_links_carry_public_url_and_its_cookies_are_secure(tmp_path):
    Path("evalcore.yaml").write_text("public_url: https://evals.example.com/")
    link = succeed("review", "rater", "Ana")["link"]
    assert link.startswith("https://evals.example.com/login#token=")
    with serve(tmp_path) as site:
        assert httpx.URL(site.url).host == "127.0.0.1"
        origin = {"Origin": "https://evals.example.com"}
        reply = site.client().post(
            "/login", data={"token": link}, headers=origin, follow_redirects=False
        )
    assert reply.headers["location"] == "/rate"
    assert "Secure" in reply.headers["set-cookie"]


def test_a_taken_port_is_named(evalcore):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = evalcore("serve", "--port", taken.getsockname()[1])
    assert outcome.status == 2
    assert "Cannot listen on 127.0.0.1" in outcome.stderr


def test_host_sets_the_address_of_later_links(project):
    with serving(project, "localhost", 0) as served:
        assert served.owner_link.startswith("http://localhost:")
        assert succeed("review", "rater", "Ana")["link"].startswith(f"{served.url}/login#")
