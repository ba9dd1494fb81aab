"""The tutorial's commands print what it shows, and its pull request ends green."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.corpus import CHECKOUT
from tests.end_to_end.projects import EMULATION, REVIEW
from tests.fake_github.git import git

pytestmark = pytest.mark.compiler

STEP = re.compile(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ |```).*\n)*)", re.MULTILINE)
END_OF_STEP = "\nthe step ended with "


def follow_the_tutorial(folder, settings):
    steps = STEP.findall((CHECKOUT / "docs/tutorial.md").read_text())
    script = "".join(
        command.replace("\n> ", "\n") + f'echo "{END_OF_STEP}$?"\n' for command, _ in steps
    )
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    parts = re.split(END_OF_STEP + r"(\d+)\n", done.stdout)
    for (command, shown), printed, status in zip(steps, parts[:-1:2], parts[1::2], strict=True):
        finds_the_bug = command.startswith(("waveport scan", "waveport emulate"))
        assert int(status) == finds_the_bug, command + done.stderr
        assert re.search(".*".join(map(re.escape, shown.split("…\n"))), printed, re.DOTALL), printed


def test_from_a_first_scan_to_a_green_pull_request(github, container, tmp_path):
    home, origin = tmp_path / "home", tmp_path / "origin"
    home.mkdir()
    (home / "waveport").symlink_to(CHECKOUT)
    git(tmp_path, "init", "--bare", str(origin))
    follow_the_tutorial(
        home,
        {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "ACTION": f"acme/waveport@{'a' * 40}",
            "ORIGIN": str(origin),
            **{f"GIT_{who}_NAME": "Reader" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "reader@example.com" for who in ("AUTHOR", "COMMITTER")},
        },
    )

    def pushed(branch):
        paths = git(origin, "ls-tree", "-r", "--name-only", branch).decode().split()
        return {path: git(origin, "show", f"{branch}:{path}") for path in paths}

    repository = github.create_repository(pushed("main"))
    pr = repository.open_pull_request(pushed("kernel"))
    repository.runs[-1].execute(**container)
    (thread,) = pr.threads
    assert (thread.path, thread.line) == ("quantize.cu", 18)
    assert pr.checks[EMULATION].conclusion == "failure", repository.runs[-1].log
    assert "test_quantize" in thread.comments[1].body

    pr.apply_suggestion(thread)
    latest = next(run for run in reversed(repository.runs) if run.event_name == "pull_request")
    latest.execute(**container)
    assert thread.resolved
    assert [pr.checks[name].conclusion for name in (REVIEW, EMULATION)] == ["success"] * 2
