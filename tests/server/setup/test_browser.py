"""From a bare `waveport serve` to a reviewed pull request, in a real browser."""

import os
import re
import shutil
import socket
import stat
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import httpx
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import title_is
from selenium.webdriver.support.wait import WebDriverWait

from tests.end_to_end.served import PATIENCE_SECONDS
from tests.fake_github.server import Server
from tests.fake_github.website import serve_website
from tests.handlers.material import NARROW_BALLOT
from waveport.cli import main
from waveport.server.doctor import examination

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=900,760",
    *["--no-sandbox"] * (os.geteuid() == 0),
)


@pytest.fixture
def browser(tmp_path):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on PATH: run .ci/install-browser")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in (*FLAGS, f"--user-data-dir={tmp_path / 'profile'}"):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture
def website(github):
    with closing(Server(github, serve_website)) as server:
        yield server.url


@pytest.fixture
def site(github, website):
    return {"WAVEPORT_GITHUB_URL": website, "WAVEPORT_GITHUB_API_URL": f"{github.url}/api/v3"}


@pytest.fixture
def log(site, tmp_path):
    """That of a server which has no credentials."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("waveport"), "serve", "--port", str(port)]
    path = tmp_path / "server.log"
    with path.open("wb") as file:
        server = subprocess.Popen(command, cwd=tmp_path, env=site, stderr=file, umask=0)
    yield path
    server.kill()
    server.wait()


def is_serving(address):
    try:
        return httpx.get(f"{address}/healthz", trust_env=False).json() == {"status": "ok"}
    except httpx.TransportError:
        return False


@pytest.mark.browser
def test_a_person_registers_the_app_and_it_reviews(
    github, website, site, log, browser, tmp_path, monkeypatch, capsys
):
    wait = partial(github.wait_until, timeout=PATIENCE_SECONDS)
    printed = wait(lambda: re.search(r"(http://\S+)/setup\?token=(\S+)\n", log.read_text()))
    address, token = printed.groups()

    def press(label, next_title):
        browser.save_screenshot(tmp_path / f"{label}.png")  # to look at after a failure
        browser.find_element(By.XPATH, f"(//button | //a)[. = '{label}']").click()
        WebDriverWait(browser, PATIENCE_SECONDS, 0.05).until(title_is(next_title))

    browser.get(printed[0].strip())
    browser.find_element(By.ID, "address").send_keys(address)
    browser.find_element(By.ID, "organization").send_keys("acme")
    press("Continue", "What the App asks for")
    press("Register on GitHub", "Create GitHub App")
    assert browser.current_url.startswith(f"{website}/organizations/acme/settings/apps/new")
    assert browser.find_element(By.ID, "referrer").text == f"{address}/"
    assert token not in browser.current_url + browser.page_source
    press("Create GitHub App", "waveport is registered")

    install = browser.find_element(By.LINK_TEXT, "Install the App").get_attribute("href")
    assert install == "https://github.example/apps/waveport/installations/new"
    assert stat.S_IMODE((tmp_path / "waveport-app.json").stat().st_mode) == 0o600

    wait(lambda: is_serving(address))
    assert httpx.get(printed[0].strip(), trust_env=False).status_code == 404
    github.connect(partial(httpx.post, github.app.webhook_url, trust_env=False, timeout=60))
    pr = github.open_pull_request({"k.cu": NARROW_BALLOT})
    wait(lambda: pr.threads)
    github.connect(None)

    for name, value in site.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(examination, "examine_toolchain", list)
    assert main(["doctor"]) == 0
    assert "/webhook accepts a signed ping" in " ".join(capsys.readouterr().out.split())
    shown = log.read_text() + browser.page_source
    assert github.app.webhook_secret not in shown and "PRIVATE KEY" not in shown
