"""From a bare `waveport serve` to a reviewed pull request, in a real browser."""

import os
import re
import shutil
import socket
import stat
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import httpx
import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import staleness_of, title_is
from selenium.webdriver.support.wait import WebDriverWait

from tests.end_to_end.served import PATIENCE_SECONDS
from tests.fake_github.server import Server
from tests.fake_github.website import serve_website
from tests.handlers.material import NARROW_BALLOT
from waveport.cli import main
from waveport.server.doctor import examination

pytestmark = pytest.mark.browser

STEP_1, STEP_2 = "Set up waveport", "What the App asks for"
ON_GITHUB, DONE = "Create GitHub App", "waveport is registered"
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


class Installer:
    """A person with a browser, and a server that has no credentials."""

    def __init__(self, github, browser, site, folder):
        self.github, self.browser, self.site, self.folder = github, browser, site, folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}"
        self.log = folder / "server.log"
        self.wait = partial(github.wait_until, timeout=PATIENCE_SECONDS)

    def start_server(self):
        command = [Path(sys.executable).with_name("waveport"), "serve", "--port", str(self.port)]
        with self.log.open("wb") as file:
            self.server = subprocess.Popen(
                command, cwd=self.folder, env=self.site, stderr=file, umask=0
            )
        printed = self.wait(lambda: re.search(r"http://\S+token=(\S+)\n", self.log.read_text()))
        self.link, self.token = printed[0].strip(), printed[1]

    def kill_server(self):
        self.server.kill()
        self.server.wait()

    def fill_in(self, **answers):
        for name, value in answers.items():
            self.browser.find_element(By.ID, name).clear()
            self.browser.find_element(By.ID, name).send_keys(value)

    def control(self, label):
        return self.browser.find_element(By.XPATH, f"(//button | //a)[. = '{label}']")

    def press(self, label, next_title):
        self.browser.save_screenshot(self.folder / f"{label}.png")  # to look at after a failure
        control = self.control(label)
        control.click()
        # While it replaces the page, Chrome may answer with an "unknown error", so ask again.
        wait = WebDriverWait(self.browser, PATIENCE_SECONDS, 0.05, [WebDriverException])
        wait.until(staleness_of(control))
        self.sees(next_title)

    def sees(self, title):
        WebDriverWait(self.browser, PATIENCE_SECONDS, 0.05).until(title_is(title))
        return self.browser.find_element(By.TAG_NAME, "body").text

    def reach_step_2(self):
        self.browser.get(self.link)
        self.fill_in(address=self.address, organization="acme")
        self.press("Continue", STEP_2)

    def new_tab(self):
        self.browser.switch_to.new_window("tab")
        return self.browser.current_window_handle

    def wait_until_serving(self):
        answer = partial(httpx.get, f"{self.address}/healthz", trust_env=False, timeout=120)

        def is_serving():
            with suppress(httpx.TransportError):  # the page's server hung up as it ended
                return answer().json() == {"status": "ok"}

        self.wait(is_serving)


@pytest.fixture
def person(github, browser, site, tmp_path):
    installer = Installer(github, browser, site, tmp_path)
    installer.start_server()
    yield installer
    installer.kill_server()


def test_a_person_registers_the_app_and_it_reviews(
    github, website, site, person, browser, tmp_path, monkeypatch, capsys
):
    person.reach_step_2()
    person.press("Register on GitHub", ON_GITHUB)
    assert browser.current_url.startswith(f"{website}/organizations/acme/settings/apps/new")
    assert browser.find_element(By.ID, "referrer").text == f"{person.address}/"
    assert person.token not in browser.current_url + browser.page_source
    person.press("Create GitHub App", DONE)

    install = person.control("Install the App").get_attribute("href")
    assert install == "https://github.example/apps/waveport/installations/new"
    assert stat.S_IMODE((tmp_path / "waveport-app.json").stat().st_mode) == 0o600

    browser.refresh()  # at once, while the server changes over
    assert "Install the App" in person.sees(DONE)
    person.wait_until_serving()
    browser.get(person.link)
    assert "Install the App" in person.sees(DONE)
    browser.get(f"{person.address}/setup")
    assert "waveport-app.json" not in person.sees("This server is set up")

    github.connect(partial(httpx.post, github.app.webhook_url, trust_env=False, timeout=60))
    pr = github.open_pull_request({"k.cu": NARROW_BALLOT})
    person.wait(lambda: pr.threads)
    github.connect(None)

    for name, value in site.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(examination, "examine_toolchain", list)
    assert main(["doctor"]) == 0
    assert "/webhook accepts a signed ping" in " ".join(capsys.readouterr().out.split())
    shown = person.log.read_text() + browser.page_source
    assert github.app.webhook_secret not in shown and "PRIVATE KEY" not in shown


def test_each_message_is_at_its_field_and_the_steps_survive_back_and_a_restart(person, browser):
    browser.get(person.link)
    person.fill_in(address=person.address, organization="acme inc")
    person.press("Continue", STEP_1)
    wrong = browser.switch_to.active_element
    message = browser.find_element(By.ID, wrong.get_attribute("aria-describedby").split()[0])
    assert wrong.get_attribute("id") == "organization"
    assert message.text.startswith("The organization should be")
    assert browser.find_element(By.ID, "address").rect["y"] < message.rect["y"] < wrong.rect["y"]

    person.fill_in(organization="acme")
    person.press("Continue", STEP_2)
    answers = person.sees(STEP_2)
    assert f"{person.address}/webhook" in answers and "Owner acme" in answers
    assert "GitHub cannot reach 127.0.0.1" in answers
    person.press("Change these answers", STEP_1)
    assert browser.find_element(By.ID, "organization").get_attribute("value") == "acme"
    person.press("Continue", STEP_2)

    person.press("Register on GitHub", ON_GITHUB)
    browser.back()
    person.sees(STEP_2)
    browser.refresh()
    assert "no App has come back" in person.sees(STEP_2)
    person.press("Register on GitHub", ON_GITHUB)

    first_link = person.link
    person.kill_server()
    person.start_server()
    assert person.link == first_link
    person.press("Create GitHub App", DONE)


def test_other_tabs_and_a_double_click_say_where_things_stand(github, person, browser):
    at_step_2 = browser.current_window_handle
    person.reach_step_2()
    on_github = person.new_tab()
    person.reach_step_2()
    person.press("Register on GitHub", ON_GITHUB)
    person.new_tab()
    person.reach_step_2()
    assert "finish there" in person.sees(STEP_2)
    person.press("Register on GitHub", ON_GITHUB)

    # The second click abandons the first request while the server is collecting the key.
    github.before("apps/create-from-manifest", partial(time.sleep, 1))
    twice = "const link = arguments[0]; link.click(); setTimeout(() => link.click(), 300)"
    browser.execute_script(twice, person.control("Create GitHub App"))
    person.sees(DONE)

    person.wait_until_serving()
    browser.switch_to.window(at_step_2)
    person.press("Register on GitHub", DONE)
    browser.switch_to.window(on_github)
    person.press("Create GitHub App", "A second App was created")
    assert (
        person.control("the list of Apps on GitHub")
        .get_attribute("href")
        .endswith("/organizations/acme/settings/apps")
    )
