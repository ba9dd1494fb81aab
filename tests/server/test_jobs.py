import asyncio
import threading

import pytest

from tests.handlers.material import (
    CLEAN,
    INLINE_PTX,
    MI300X,
    NARROW_BALLOT,
    REVIEW,
    ScriptedModel,
    redeliver,
    uploaded,
    with_runner,
)
from tests.server.watching import idle, reviewed
from waveport.handlers import analysis, pull_request
from waveport.server import jobs, ledger, runtime


@pytest.mark.slow
def test_failing_calls_are_retried_and_nothing_is_doubled(github, serving):
    for write in ("checks/create", "pulls/create-review", "issues/create-comment"):
        github.fail(write, after_write=True)
    github.fail("git/get-tree", status=403, headers={"retry-after": "0"})
    github.before("pulls/list-files", github.revoke_tokens)
    with serving():
        pr = github.open_pull_request({"scan.cu": NARROW_BALLOT}, fork=True)
        assert reviewed(github, pr) == "neutral"

        pr.rerun_all()
        github.wait_until(idle)
    assert len(pr.threads) == len(pr.comments) == 1
    assert [check.conclusion for check in github.repository.check_runs] == ["neutral"] * 2


@pytest.mark.slow
def test_unfinished_jobs_resume_after_a_restart(github, serving, monkeypatch):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", (300,))
    github.fail("issues/create-comment")
    with serving():
        pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
        github.wait_until(lambda: any(call.status == 502 for call in github.calls))
        pr.push({"ptx.cu": INLINE_PTX})
    assert pr.summary is None

    with serving():
        github.wait_until(idle)
    assert [thread.path for thread in pr.threads] == ["scan.cu", "ptx.cu"]
    assert "2 new findings" in pr.summary
    assert [check.conclusion for check in github.repository.check_runs] == ["cancelled", "neutral"]


def test_a_job_that_cannot_succeed_says_so_and_runs_again_if_redelivered(github, serving):
    github.repository.commit({"waveport.toml": 'fail_on = "high"'})
    github.fail("git/get-tree", status=403, times=3, message="Resource not accessible")
    with serving():
        pr = github.open_pull_request({"k.cu": CLEAN})
        assert reviewed(github, pr) == "failure"
        assert "Resource not accessible" in pr.checks[REVIEW].summary

        github.wait_until(idle)
        redeliver(github, "opened")
        github.wait_until(lambda: pr.checks[REVIEW].conclusion == "success")


def test_a_rename_and_a_push_during_a_review_double_nothing(github, serving):
    stalled, pushed = threading.Event(), threading.Event()
    github.before("pulls/create-review", lambda: (stalled.set(), pushed.wait(120)))
    with serving():
        pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
        github.wait_until(stalled.is_set)
        pr.repository.rename("acme/gpu-kernels")
        pr.push({"twice.cu": CLEAN})
        waiting = ledger.listed(name="event", status=ledger.ACTIVE)
        pushed.set()
        github.wait_until(idle)
    assert len({job.queue_partition_key for job in waiting}) == 1 < len(waiting)
    assert len(pr.threads) == len(pr.comments) == 1
    assert pr.head_sha[:7] in pr.summary


def test_a_queued_pull_request_merges_and_a_result_reaches_the_review(github, serving):
    repository = with_runner(github)
    repository.queue.required = [REVIEW, MI300X]

    def pass_run(number, commit):
        github.wait_until(lambda: len(repository.runs) == number)
        repository.runs[-1].finish(artifacts=uploaded(repository.runs[-1]))
        github.wait_until(lambda: not repository.queue.lacks(commit))

    with serving():
        pr = repository.open_pull_request({"scan.cu": NARROW_BALLOT})
        pass_run(1, pr)
        github.wait_until(lambda: "Run on AMD Instinct MI300X" in pr.summary)
        pass_run(2, repository.queue.add(pr))
        repository.queue.merge_what_is_ready()
        github.wait_until(idle)
    assert (pr.state, repository.git.file(repository.tip(), "scan.cu")) == (
        "closed",
        NARROW_BALLOT.encode(),
    )


def test_a_long_analysis_holds_up_only_its_own_pull_request(github, serving, monkeypatch):
    started, finish = threading.Event(), threading.Event()
    review = analysis.review_for_comments

    def slowly(change, policy):
        if change.files[0].head_path == "a-slow.cu":
            started.set()
            finish.wait(120)
        return review(change, policy)

    monkeypatch.setattr(analysis, "review_for_comments", slowly)
    with serving():
        slow = github.open_pull_request({"a-slow.cu": CLEAN})
        github.wait_until(started.is_set)
        slow.push({"b.cu": CLEAN})
        assert reviewed(github, github.open_pull_request({"quick.cu": CLEAN})) == "success"
        assert all(check.status != "completed" for check in slow.checks.values())

        finish.set()
        assert reviewed(github, slow) == "success"


@pytest.mark.slow
def test_a_silent_model_does_not_hold_up_the_next_push(github, serving, monkeypatch):
    monkeypatch.setattr(pull_request, "PATIENCE_SECONDS", 0.01)
    model = ScriptedModel()
    model.ready.clear()
    with serving(model):
        pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
        reviewed(github, pr)
        pr.push({"ptx.cu": INLINE_PTX})
        reviewed(github, pr)
        assert (len(pr.threads), "2 new findings" in pr.summary) == (2, True)

        model.ready.set()
        github.wait_until(lambda: "take 2" in pr.summary)


@pytest.mark.slow
def test_a_silent_model_cannot_fill_the_queue(github, serving, monkeypatch):
    monkeypatch.setattr(pull_request, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(runtime, "CONCURRENT_JOBS", 2)
    monkeypatch.setattr(runtime, "CONCURRENT_MODEL_WAITS", 1)
    model = ScriptedModel()
    model.ready.clear()
    with serving(model):
        pulls = [github.open_pull_request({f"k{index}.cu": NARROW_BALLOT}) for index in range(3)]
        for pr in pulls:
            reviewed(github, pr)
        github.wait_until(lambda: sum("did not answer" in pr.summary for pr in pulls) == 2)

        model.ready.set()
        github.wait_until(lambda: sum("Half of the wavefront" in pr.summary for pr in pulls) == 1)


@pytest.mark.slow
def test_one_pull_requests_events_are_handled_in_the_order_stored(github, serving, monkeypatch):
    handled, all_stored = [], threading.Event()

    async def note(api, number, event, services):
        await asyncio.to_thread(all_stored.wait, 60)
        handled.append(event.id)

    monkeypatch.setattr(jobs, "handle", note)
    with serving():
        pr = github.open_pull_request({"README.md": "words"})
        for _ in range(5):
            pr.mark_ready()
        all_stored.set()
        github.wait_until(idle)
    assert handled == [sent.id for sent in github.deliveries if sent.event == "pull_request"]


@pytest.mark.slow
def test_huge_pull_requests_leave_the_analysis_free_for_small_ones(github, serving, monkeypatch):
    finish, review = threading.Event(), analysis.review_for_comments

    def slowly_if_huge(change, policy):
        if len(change.files) > 1:
            finish.wait(120)
        return review(change, policy)

    monkeypatch.setattr(analysis, "review_for_comments", slowly_if_huge)
    monkeypatch.setattr(analysis, "LARGE_FILES", 1)
    monkeypatch.setattr(runtime, "CONCURRENT_ANALYSES", 1)
    with serving():
        huge = [github.open_pull_request({"a.cu": CLEAN, "b.cu": CLEAN}) for _ in range(2)]
        github.wait_until(lambda: sum(c.operation == "git/get-tree" for c in github.calls) == 2)
        assert reviewed(github, github.open_pull_request({"small.cu": CLEAN})) == "success"
        assert [pr.checks[REVIEW].status for pr in huge] == ["in_progress"] * 2

        finish.set()
        assert [reviewed(github, pr) for pr in huge] == ["success"] * 2


@pytest.mark.slow
def test_a_command_is_acknowledged_before_its_turn(github, serving, monkeypatch):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", (300,))
    github.fail("pulls/list-files")
    with serving():
        pr = github.open_pull_request({"README.md": "words"})
        github.wait_until(lambda: any(call.status == 502 for call in github.calls))
        command = pr.comment("/port help")
        github.wait_until(lambda: command.reactions == ["eyes"])
        assert pr.comments == [command]


@pytest.mark.slow
def test_a_command_that_a_push_overtakes_leaves_no_check_open(github, serving, monkeypatch):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", (300,))
    with serving():
        pr = github.open_pull_request({"README.md": "words"})
        reviewed(github, pr)
        github.fail("checks/update")
        pr.comment("/port review")
        github.wait_until(lambda: any(call.status == 502 for call in github.calls))
        overtaken = pr.checks[REVIEW]
        pr.push({"README.md": "other words"})
    assert overtaken.status == "in_progress"
    with serving():
        github.wait_until(idle)
    assert overtaken.title == "Superseded"
