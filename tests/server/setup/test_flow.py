import json
import re
import socket
import stat
from html import unescape
from urllib.parse import parse_qs, urlsplit

import pytest
from litestar.testing import TestClient

from tests.fake_github.credentials import allows
from tests.fake_github.routing import ROUTES
from tests.fake_github.website import accept_manifest
from waveport.cli.serve import serve
from waveport.cli.usage import UsageError
from waveport.server.settings import read_settings, read_site
from waveport.server.setup.answers import Answers
from waveport.server.setup.app import Setup, create_setup_app
from waveport.server.setup.manifest import PERMISSIONS

ADDRESS = "https://waveport.example"


class Visitor:
    def __init__(self, github, setup, client):
        self.github, self.setup, self.client = github, setup, client

    def answer(self, origin=ADDRESS, **answers):
        form = {"token": self.setup.progress.token, "address": ADDRESS} | answers
        return self.client.post("/setup", data=form, headers={"Origin": origin})

    def form(self, **answers):
        """Where the browser is to post, and the manifest."""
        target, manifest = re.findall(r' (?:action|value)="(.*?)"', self.answer(**answers).text)
        return unescape(target), json.loads(unescape(manifest))

    def way_back(self):
        target, manifest = self.form()
        (state,) = parse_qs(urlsplit(target).query)["state"]
        return accept_manifest(self.github, manifest, state).removeprefix(ADDRESS)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "app.json"


@pytest.fixture
def visitor(github, monkeypatch, file):
    monkeypatch.setenv("WAVEPORT_GITHUB_API_URL", f"{github.url}/api/v3")
    monkeypatch.setenv("WAVEPORT_CREDENTIALS_FILE", str(file))
    setup = Setup(read_site(), lambda: None)
    with TestClient(create_setup_app(setup)) as client:
        yield Visitor(github, setup, client)


def test_nothing_is_shown_or_done_without_the_token(github, visitor, file):
    client, token = visitor.client, visitor.setup.progress.token
    code = visitor.way_back().partition("&")[0]
    refused = [client.get(path) for path in ("/", "/setup", "/setup?token=é", code)]
    refused += client.get(f"{code}&state={token}"), visitor.answer(token=token[:-1])
    assert [(page.status_code, token in page.text) for page in refused] == [(403, False)] * 6
    assert (github.calls, file.exists()) == ([], False)
    assert (client.get("/healthz").status_code, client.post("/webhook").status_code) == (200, 503)
    assert visitor.answer(address="x" * 5000).status_code == 413


def test_the_page_works_once_and_a_restart_finds_its_credentials(github, visitor, monkeypatch):
    first, second = visitor.way_back(), visitor.way_back()
    pages = [visitor.client.get(back) for back in (first, first, second)]
    assert [page.status_code for page in pages] == [200, 200, 409]
    assert "already uses the App waveport" in pages[-1].text
    assert "waveport is registered" in visitor.answer().text
    assert "This server is set up" in visitor.answer(token="guess").text
    assert [call.operation for call in github.calls] == ["apps/create-from-manifest"]

    monkeypatch.delenv("WAVEPORT_GITHUB_API_URL")
    settings = read_settings()
    assert (settings.app_id, settings.github_home) == (github.app.id, github.url)
    assert settings.private_key.get_secret_value() == github.app.private_key


def test_the_manifest_names_both_addresses_and_is_private_unless_asked(github, visitor):
    target, manifest = visitor.form(address=f"{ADDRESS}/bot/webhook/")
    assert target.startswith(f"{github.url}/settings/apps/new?state=")
    assert (manifest["hook_attributes"], manifest["redirect_url"], manifest["public"]) == (
        {"url": f"{ADDRESS}/bot/webhook"},
        f"{ADDRESS}/bot/setup/done",
        False,
    )
    _, manifest = visitor.form(origin="http://localhost:8000", public="on")
    assert manifest["redirect_url"] == "http://localhost:8000/setup/done"
    assert manifest["public"] is True


def test_each_permission_is_at_the_level_that_some_route_needs():
    needed = {route.needs for route in ROUTES} - {"jwt", "nothing"}
    assert all(allows(PERMISSIONS, each) for each in needed)
    for_events = {"issues:read", "merge_queues:read"}  # no call needs these
    assert {f"{key}:{level}" for key, level in PERMISSIONS.items()} - needed <= for_events


@pytest.mark.parametrize(
    "answers",
    [
        *({"address": each} for each in ('javascript:"><script>', "", "waveport.example")),
        *({"address": each} for each in ("https://https://x", "https://x:99999", "https://[.]")),
        *({"organization": each} for each in ('../"><script>', "acme inc")),
    ],
)
def test_a_wrong_answer_is_explained_and_stays_text(visitor, answers):
    page = visitor.answer(**answers)
    assert (page.status_code, "<script" in page.text) == (400, False)
    (field,) = answers
    assert re.findall(r'id="(\w+)-problem">The (\w+) should be', page.text) == [(field, field)]


@pytest.mark.parametrize(
    ("address", "warning"),
    [
        ("Https://Waveport.Example/Bot", None),
        ("https://10.0.0.7", None),  # the fake is an Enterprise Server
        ("http://waveport.example", "Without https"),
        ("http://localhost:8000", "GitHub cannot reach localhost"),
        ("https://[::1]", "GitHub cannot reach ::1"),
    ],
)
def test_a_doubtful_address_is_taken_with_a_warning(visitor, address, warning):
    page = visitor.answer(address=address)
    said = re.findall(r'<p role="status">(.*?)[,.]', page.text)
    assert page.status_code == 200
    assert [each[: len(warning)] for each in said] == [warning] if warning else said == []


def test_only_an_enterprise_server_reaches_a_private_network():
    for address in ("https://192.168.1.5", "https://buildbox", "https://waveport.internal"):
        assert "cannot reach" in Answers(address=address).warning(own_github=False)
    assert (
        Answers.from_form({"address": "Https://X.example/Bot/"}).address == "https://x.example/Bot"
    )


def test_taking_the_credentials_away_opens_the_page_under_a_new_token(visitor, file):
    visitor.client.get(visitor.way_back())
    assert stat.S_IMODE(file.with_name("app.json.setup").stat().st_mode) == 0o600

    file.unlink()

    assert not Setup(read_site()).progress.has_token(visitor.setup.progress.token)


def test_a_reload_mends_a_failure_and_no_file_is_overwritten(github, visitor, file):
    back = visitor.way_back()
    assert visitor.client.get(back.replace("code=", "code=0")).status_code == 400
    github.fail("apps/create-from-manifest")
    assert visitor.client.get(back).status_code == 502
    file.write_text("another's")
    assert (visitor.client.get(back).status_code, file.read_text()) == (500, "another's")
    file.unlink()
    assert visitor.client.get(back).status_code == 200
    assert read_settings().app_id == github.app.id


def test_the_page_does_not_open_where_the_key_could_not_be_kept(monkeypatch, tmp_path):
    monkeypatch.setenv("WAVEPORT_CREDENTIALS_FILE", str(tmp_path / "absent/app.json"))
    with pytest.raises(UsageError, match=r"cannot be kept in .*absent: No such file"):
        serve(port=0)


def test_a_damaged_file_is_named_and_does_not_reopen_the_page(monkeypatch, file):
    monkeypatch.setenv("WAVEPORT_CREDENTIALS_FILE", str(file))
    file.write_text('{"webhook_secret": "hunter2"')
    with pytest.raises(UsageError, match=r"app\.json is not as the set-up page writes it$"):
        serve(port=0)


def test_a_port_that_is_taken_is_bad_usage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UsageError, match=rf"port {port}: Address already in use$"):
            serve(port=port)
