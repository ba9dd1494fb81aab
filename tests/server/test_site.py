"""Which GitHub the server talks to, and for whom."""

import pytest

from tests.handlers.material import CLEAN, NARROW_BALLOT, WIDE_BALLOT
from waveport.server.settings import SettingsError, read_site


@pytest.mark.parametrize(
    ("web", "api"),
    [
        ("https://github.com", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://api.git.example:8443", "https://api.git.example:8443/api/v3"),
    ],
)
@pytest.mark.parametrize("name", ["WAVEPORT_GITHUB_URL", "WAVEPORT_GITHUB_API_URL"])
def test_either_address_of_a_github_gives_the_other(monkeypatch, name, web, api):
    monkeypatch.setenv(name, api if "API" in name else f"{web}/")
    site = read_site()
    assert (site.github_home, str(site.github_api_url).rstrip("/")) == (web, api)


@pytest.mark.parametrize(
    ("name", "value"),
    [("ALLOWED_OWNERS", " , "), ("ALLOWED_OWNERS", "acme/kernels"), ("GITHUB_URL", "git.example")],
)
def test_a_mistyped_setting_is_the_only_one_named(monkeypatch, name, value):
    monkeypatch.setenv(f"WAVEPORT_{name}", value)
    with pytest.raises(SettingsError, match=f"^WAVEPORT_{name} should be [^;]+$"):
        read_site()


@pytest.mark.slow
def test_an_enterprise_server_reviews_only_for_the_allowed_owners(github, serving, monkeypatch):
    monkeypatch.delenv("WAVEPORT_GITHUB_API_URL")
    monkeypatch.setenv("WAVEPORT_GITHUB_URL", github.url)
    monkeypatch.setenv("WAVEPORT_ALLOWED_OWNERS", "octocat, ACME")
    with serving():
        stranger = github.create_repository(name="acme-labs/kernels")
        stranger.open_pull_request({"k.cu": CLEAN}).comment("/port help")
        pr = github.create_repository(name="Acme/kernels").open_pull_request(
            {"k.cu": NARROW_BALLOT}
        )
        github.wait_until(lambda: pr.summary)
        pr.push({"k.cu": WIDE_BALLOT})
        github.wait_until(lambda: pr.threads[0].resolved)  # which only GraphQL can do
    paths = {call.path for call in github.calls}
    assert all(path.startswith("/api/") and "acme-labs" not in path for path in paths)
