"""What users stored with the first release works with this one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.corpus import CHECKOUT
from tests.end_to_end.served import Served
from tests.fake_github.actions.run import WorkflowRun
from tests.fake_github.actions.workflow import find_workflow
from tests.fake_github.fixtures import github  # noqa: F401
from tests.fake_github.records import CheckRun, Comment
from tests.handlers.bot import Bot
from tests.handlers.commands.talk import replies
from tests.handlers.material import CLEAN, MI300X, NARROW_BALLOT, REVIEW
from tests.runner.standins import install_amd_smi
from waveport.cli import main

RELEASED = Path(__file__).with_name("v1")
EMULATION = "waveport / emulation"


def workflows(*names):
    files = (RELEASED / "workflows" / f"waveport-{name}.yml" for name in names)
    return {f".github/workflows/{file.name}": file.read_text() for file in files}


class Restored:
    """The recorded repository. Its commits have new SHAs, which `read` puts in any recording."""

    def __init__(self, github):  # noqa: F811
        self.github = github
        recorded = json.loads((RELEASED / "github.json").read_text())
        config = {"waveport.toml": (RELEASED / "waveport.toml").read_text()}
        self.repository = github.create_repository(config | workflows("run"))
        self._shas = {recorded["base"]: self.repository.tip()}
        with github.holding() as unsent:
            self.pulls = [self._open(each["commits"]) for each in recorded["pull_requests"]]
            recorded = json.loads(self.read("github.json"))
            for pr, each in zip(self.pulls, recorded["pull_requests"], strict=True):
                self._converse(pr, each)
            self.repository.check_runs += (
                CheckRun(app=github.app, **c) for c in recorded["checks"]
            )
            self.run = self._running(**recorded["run"])
            unsent.clear()

    def read(self, name):
        text = (RELEASED / name).read_text()
        for old, new in self._shas.items():
            for length in (40, 12, 7):
                text = text.replace(old[:length], new[:length])
        return text

    def _open(self, commits):
        pr = self.repository.open_pull_request(commits[0]["files"])
        for commit in commits[1:]:
            pr.push(commit["files"])
        self._shas |= zip((commit["sha"] for commit in commits), pr.heads, strict=True)
        return pr

    def _converse(self, pr, recorded):
        pr.comments += (Comment(**comment) for comment in recorded["comments"])
        for each in recorded["threads"]:
            opening, *answers = (Comment(**comment) for comment in each["comments"])
            thread = pr.draft_thread(each, opening, each["commit"])
            thread.comments += answers
            thread.resolved_by = each["resolved_by"]
            pr.add_thread(thread)

    def _running(self, id, inputs):
        workflow = find_workflow(self.repository, self.repository.tip(), "waveport-run.yml")
        run = WorkflowRun(self.repository, workflow, "main", inputs, self.github.app.login)
        run.id, run.status = id, "in_progress"
        self.repository.runs.append(run)
        return run


def states(threads):
    return [(thread.path, thread.resolved) for thread in threads]


def test_no_comment_is_repeated_reopened_or_taken_for_fixed(github):  # noqa: F811
    pr = Restored(github).pulls[0]
    before, summary = states(pr.threads), pr.comments[0]
    Bot(github)

    pr.push({"README.md": "Kernels\n"})
    pr.push({"README.md": "GPU kernels\n"})

    assert states(pr.threads) == before
    assert pr.comments == [summary] and pr.head_sha[:7] in pr.summary
    assert "1 finding dismissed" in pr.summary


def test_old_threads_still_follow_their_findings(github):  # noqa: F811
    pr = Restored(github).pulls[0]
    count = len(pr.threads)
    Bot(github)

    pr.push({"votes.cu": NARROW_BALLOT, "macro/b.cu": CLEAN, "ptx_helpers.cuh": CLEAN})
    now = dict(states(pr.threads))
    assert (now["votes.cu"], now["ptx_helpers.cuh"], now["macro/a.cu"]) == (False, True, False)

    pr.push({"macro/a.cu": CLEAN, "macro/c.cu": CLEAN})
    assert [done for path, done in states(pr.threads) if path.startswith("macro/")] == [True] * 3
    assert len(pr.threads) == count


@pytest.mark.slow
def test_the_server_finishes_what_the_old_one_left_in_its_database(github, tmp_path):  # noqa: F811
    restored = Restored(github)
    running, unreviewed = restored.pulls
    threads = len(running.threads)
    with closing(sqlite3.connect(tmp_path / "waveport.sqlite")) as database:
        database.executescript(restored.read("database.sql"))
    result = {"result.json": restored.read("result.json").encode()}
    with github.holding() as lost:
        restored.run.finish("failure", {"waveport-result": result})
        lost.clear()

    with closing(Served(github, tmp_path)) as server:
        server.start()
        unreviewed.push({"k.cu": CLEAN})  # perhaps while the old job is still in line
        ended = server.concluded(running, EMULATION)
        server.concluded(unreviewed, REVIEW)
        server.wait_until(lambda: not server.metrics()["waveport_queue_depth"])
        assert server.metrics()["waveport_parked_jobs"] == 0

    assert ended.conclusion == "failure" and "shuffle-no-width" in ended.summary
    assert len(running.threads) == threads
    assert len(unreviewed.threads) == len(unreviewed.comments) == 1


@pytest.mark.slow
def test_the_old_workflows_review_run_and_answer(github, tmp_path):  # noqa: F811
    install_amd_smi(tmp_path / "tools")
    config = 'runner.backend = "hip"\n[[command]]\nname = "unit"\nrun = ["true"]\n'
    files = {"waveport.toml": config} | workflows("review", "emulator", "mi300x", "commands")
    repository = github.create_repository(files)

    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT})
    pr.comment("/port test")
    for run in list(repository.runs):
        run.execute(path=[tmp_path / "tools"])
        assert run.conclusion == "success", run.log

    assert len(pr.threads) == 1
    assert [pr.checks[name].conclusion for name in (REVIEW, MI300X)] == ["neutral", "success"]
    assert "passed on AMD Instinct MI300X" in replies(pr.comments)[-1]


@pytest.mark.compiler
def test_the_old_configuration_still_finds_the_examples_bug(tmp_path, capsys):
    project = shutil.copytree(CHECKOUT / "deploy" / "example", tmp_path / "example")
    shutil.copy(RELEASED / "waveport.toml", project)

    status = main(["run", str(project), "--backend=emulator", "--no-build", "--format=json"])

    now, then = (
        json.loads(capsys.readouterr().out),
        json.loads((RELEASED / "result.json").read_text()),
    )
    assert status == 1
    assert then.keys() <= now.keys()
    for old, new in zip(then["checks"], now["checks"], strict=True):
        assert old.keys() <= new.keys()
        assert (old["name"], old["status"]) == (new["name"], new["status"])
