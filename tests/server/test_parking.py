import sqlite3
from contextlib import closing

import pytest

from tests.handlers.material import CLEAN, MI300X, REVIEW, with_runner
from tests.server.watching import reviewed, statuses
from waveport.handlers.gpu.run import RunFollower
from waveport.server import gpu_runs, jobs


@pytest.fixture(autouse=True)
def frequent_passes(monkeypatch):
    monkeypatch.setenv("WAVEPORT_UPKEEP_SECONDS", "0.2")


@pytest.mark.slow
def test_a_check_left_open_by_a_long_outage_ends_when_github_is_back(github, serving, monkeypatch):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", (0,))
    github.fail("checks/update", status=503, times=4)  # two tries, saying so, and the first pass
    with serving():
        pr = github.open_pull_request({"k.cu": CLEAN})
        assert reviewed(github, pr) == "neutral"
        github.wait_until(lambda: statuses("parked") == ["SUCCESS"])
        assert statuses("event") == ["ERROR"]
    assert pr.checks[REVIEW].title == "The review could not finish"
    assert "GitHub answered 503" in pr.checks[REVIEW].summary


@pytest.mark.slow
def test_a_job_that_keeps_killing_the_server_is_parked(github, serving, monkeypatch, tmp_path):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", (300,))
    github.fail("checks/update")
    with serving():
        pr = github.open_pull_request({"k.cu": CLEAN})
        github.wait_until(lambda: any(call.status == 502 for call in github.calls))
    with closing(sqlite3.connect(tmp_path / "queue.sqlite")) as database, database:
        database.execute("UPDATE workflow_status SET recovery_attempts = ?", [jobs.MAX_CRASHES + 1])
    with serving():
        assert reviewed(github, pr) == "neutral"
        assert "stopped again and again" in pr.checks[REVIEW].summary

        pr.rerun(pr.checks[REVIEW])
        github.wait_until(lambda: pr.checks[REVIEW].conclusion == "success")


def test_a_run_that_cannot_be_followed_ends_its_check(github, serving, monkeypatch):
    async def broken(*_):
        raise KeyError("a secret")

    monkeypatch.setattr(RunFollower, "advance", broken)
    monkeypatch.setattr(gpu_runs, "ABANDON_SECONDS", -(10**6))
    with serving():
        pr = with_runner(github).open_pull_request({"k.cu": CLEAN})
        assert reviewed(github, pr) == "success"
        assert github.wait_until(lambda: pr.checks[MI300X].conclusion) == "failure"
    assert "given up: an error in waveport itself" in pr.checks[MI300X].summary
    assert pr.checks[REVIEW].conclusion == "success"
