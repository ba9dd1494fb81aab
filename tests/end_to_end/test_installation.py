"""waveport works away from its checkout, however it was installed."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.corpus import CHECKOUT
from tests.end_to_end.projects import GPU, example_pull_request
from tests.fake_github.actions.runner import copy_checkout
from tests.fake_github.git import git
from tests.handlers.material import NARROW_BALLOT

pytestmark = pytest.mark.slow


def test_a_wheel_and_a_git_url_review_the_example_as_the_checkout_does(tmp_path, offline_pip):
    source = copy_checkout(tmp_path / "source")
    for command in (["init"], ["add", "."], ["commit", "--message", "Release"]):
        git(source, *command)
    user = tmp_path / "user"
    shutil.copytree(CHECKOUT / "deploy" / "example", user / "example")
    venv.create(tmp_path / "venv", with_pip=True)
    pip, installed = (tmp_path / "venv" / "bin" / name for name in ("pip", "waveport"))

    def run(*command):
        env = {"PATH": os.environ["PATH"], "HOME": str(user), "LANG": "C.UTF-8"} | offline_pip
        done = subprocess.run(command, cwd=user, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    expected = run(Path(sys.executable).with_name("waveport"), "review", "example")
    assert "shuffle-no-width" in expected

    run(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    for origin in (wheel, f"git+{source.as_uri()}"):
        run(pip, "install", origin)
        assert run(installed, "review", "example") == expected
        run(pip, "uninstall", "--yes", "waveport")
        assert not installed.exists()


def test_the_action_installs_itself_on_a_bare_runner(github, server, gpu_tools, offline_pip):
    pr = example_pull_request(github)
    run = server.dispatched(pr)
    run.execute(path=[gpu_tools], env=offline_pip, real_install=True)

    assert "every second row is zero" in server.concluded(pr, GPU).summary, run.log
    assert "every second row is zero" in run.step_summary
    installed = {path.name for path in github.folder.glob("runner-*/temp/*/venv/lib/*/*/*")}
    assert "numpy" in installed and not installed & {"dbos", "githubkit", "pytest"}


def test_the_actions_review_installs_only_what_it_needs_and_only_once(github, offline_pip):
    github.reused_temp = github.folder / "temp"
    repository = github.create_repository()
    repository.install_workflow("waveport-review.yml")
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT})
    repository.runs[-1].execute(env=offline_pip, real_install=True)
    assert len(pr.threads) == 1, repository.runs[-1].log
    (kept,) = repository.caches.values()
    installed = {path.name for path in kept.glob("lib/*/site-packages/*")}
    assert "githubkit" in installed and not installed & {"dbos", "litestar", "numpy", "pytest"}

    pr.apply_suggestion(pr.threads[0])
    repository.runs[-1].execute(env={"PIP_NO_INDEX": "1"}, real_install=True)
    assert pr.threads[0].resolved, repository.runs[-1].log
    of_the_review, checkout, _ = repository.runs[-1].log.partition("## actions/checkout")
    assert checkout and "## Install waveport" not in of_the_review
