import time
from types import SimpleNamespace

import pytest

from tests.handlers.material import CLEAN, MI300X, uploaded, with_runner
from tests.server.watching import idle
from waveport.handlers.gpu import run as gpu_run
from waveport.handlers.gpu.run import RunFollower
from waveport.server import gpu_runs

pytestmark = pytest.mark.slow


def linked(github, pr):
    github.wait_until(
        lambda: MI300X in pr.checks and "/runs/" in (pr.checks[MI300X].details_url or "")
    )
    return pr.checks[MI300X]


def test_a_run_is_followed_by_webhook_across_a_restart(github, serving, monkeypatch):
    monkeypatch.setattr(gpu_runs, "POLL_SECONDS", (300, 300))
    repository = with_runner(github)
    github.fail("actions/create-workflow-dispatch", after_write=True)
    with serving():
        check = linked(github, repository.open_pull_request({"k.cu": CLEAN}))
        (run,) = repository.runs
        run.start()
        github.wait_until(lambda: check.status == "in_progress")
    with serving():
        github.fail("checks/update")
        run.finish(artifacts=uploaded(run))
        assert github.wait_until(lambda: check.conclusion) == "success"
    assert repository.runs == [run]


def test_only_a_run_that_was_resumed_allows_for_an_unheard_dispatch(github, serving, monkeypatch):
    async def note(_, progress):
        dispatched_at.append(progress.dispatched_at)
        return progress

    dispatched_at = []
    monkeypatch.setattr(RunFollower, "advance", note)
    with serving():
        with_runner(github).open_pull_request({"k.cu": CLEAN})
        github.wait_until(lambda: dispatched_at)
    assert set(dispatched_at) == {0}

    stopped = time.time()
    with serving():
        assert github.wait_until(lambda: dispatched_at[-1]) >= stopped


def test_a_run_whose_webhooks_are_lost_is_found_by_asking(github, serving, monkeypatch):
    monkeypatch.setattr(gpu_runs, "POLL_SECONDS", (0.5, 0.5))
    repository = with_runner(github)
    with serving():
        check = linked(github, repository.open_pull_request({"k.cu": CLEAN}))
        github.connect(None)
        repository.runs[0].finish(artifacts=uploaded(repository.runs[0]))
        assert github.wait_until(lambda: check.conclusion) == "success"


def test_a_push_and_a_close_each_cancel_the_run(github, serving):
    repository = with_runner(github)
    with serving():
        pr = repository.open_pull_request({"k.cu": CLEAN})
        first = linked(github, pr)
        pr.push({"README.md": "words"})
        second = linked(github, pr)
        pr.close()
        github.wait_until(idle)
    assert (first.title, second.title) == ("Superseded", "Closed")
    assert [run.conclusion for run in repository.runs] == ["cancelled"] * 2


def test_the_deadline_for_starting_outlives_a_restart(github, serving, monkeypatch):
    repository = with_runner(github)
    monkeypatch.setattr(gpu_runs, "POLL_SECONDS", (0.5, 0.5))
    monkeypatch.setenv("WAVEPORT_RUN_START_SECONDS", "600")
    with serving():
        pr = repository.open_pull_request({"k.cu": CLEAN})
        github.wait_until(lambda: repository.runs)
    monkeypatch.delenv("WAVEPORT_RUN_START_SECONDS")
    monkeypatch.setattr(gpu_run, "time", SimpleNamespace(time=lambda: time.time() + 600))
    with serving():
        assert github.wait_until(lambda: pr.checks[MI300X].conclusion) == "failure"
    assert pr.checks[MI300X].title == "The run never started"
    assert [run.conclusion for run in repository.runs] == ["cancelled"]
