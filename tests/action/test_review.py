"""Where a workflow differs from the App."""

import pytest

from tests.action.in_process import Action
from tests.fake_github.actions.triggers import triggered_run
from tests.fake_github.actions.workflow import Workflow
from tests.handlers.commands.talk import CONFIG, ask
from tests.handlers.material import CLEAN, MI300X, NARROW_BALLOT, REVIEW, RUNNER, with_runner
from waveport.action import environment


@pytest.fixture(autouse=True)
def action(github, monkeypatch):
    monkeypatch.setattr(environment, "RETRY_SECONDS", (0, 0))
    return Action(github)


def run_again(github):
    opened = next(each for each in github.deliveries if each.action == "opened")
    return triggered_run(github.repository, Workflow(1, "w", {}), opened.event, opened.payload)


def test_only_fail_on_fails_the_step_on_a_fork_too(github, action):
    github.open_pull_request({"k.cu": NARROW_BALLOT}, fork=True)
    github.repository.commit({"waveport.toml": 'fail_on = "high"'})
    github.open_pull_request({"k.cu": NARROW_BALLOT}, fork=True)
    assert [step.status for step in action.steps] == [0, 1]


def test_without_a_gpu_job_or_checks_it_reviews_and_commands_say_why(github, action):
    action.inputs["runner"] = "none"
    repository = with_runner(github)
    pr = repository.open_pull_request({"k.cu": CLEAN})
    assert list(pr.checks) == [REVIEW]
    assert "the Action's input `runner` is not set" in ask(pr, "/port test")

    action.inputs["runner"] = "configured"
    del action.permissions["checks"]
    assert "needs `checks: write`" in ask(pr, "/port test")
    repository.commit({"waveport.toml": 'runner.repository = "acme/gpu"'})
    assert "That needs the App" in ask(pr, "/port test")
    pr.push({"k.cu": NARROW_BALLOT})
    assert (len(pr.threads), pr.checks, repository.runs) == (1, {}, [])


@pytest.mark.slow
def test_with_read_access_to_contents_it_says_what_it_needs(github, action):
    action.permissions["contents"] = "read"
    pr = github.open_pull_request({"k.cu": NARROW_BALLOT})
    for command in ("/port", "/port fix", "/port ignore"):
        assert "needs `contents: write`" in ask(pr, command, thread=pr.threads[0])
    assert pr.checks[REVIEW].conclusion == "success"


def test_in_a_forks_thread_the_reason_is_in_the_job_summary(github, action):
    pr = with_runner(github).open_pull_request({"k.cu": NARROW_BALLOT}, fork=True)
    ask(pr, "/port review")
    assert "/port test " in action.steps[0].summary
    for command in ("/port ignore", f"/port test {pr.head_sha}"):
        steps = len(action.steps)
        pr.reply(pr.threads[0], command)
        (step,) = action.steps[steps:]
        assert (step.status, github.runs) == (0, [])
        assert "gives it a read-only token" in step.summary
        assert "Dismissed" not in step.summary


def test_a_close_cancels_the_job_and_a_second_attempt_runs_again(github, action):
    pr = with_runner(github, RUNNER).open_pull_request({"k.cu": CLEAN})
    github.runs[0].finish("failure")
    assert pr.checks[MI300X].title == "The run left no result"
    assert pr.checks[MI300X].summary.endswith("comment `/port test`.")
    run = run_again(github)
    assert "job" not in action.step(run, action.permissions, mode="review", runner="hip").outputs
    run.attempt = 2
    assert action.step(run, action.permissions, mode="review", runner="hip").outputs["job"]
    pr.close()
    assert action.steps[-1].outputs["cancel"] == "true"


def test_quick_pushes_run_the_last_commit_once(github):
    pr = with_runner(github).open_pull_request({"k.cu": CLEAN})
    with github.holding():
        pr.push({"README.md": "one"})
        pr.push({"README.md": "two"})
    assert [(run.inputs["sha"], run.conclusion) for run in github.runs] == [
        (pr.heads[0], "cancelled"),
        (pr.heads[2], None),
    ]
    pr.push({"k.cu": None})
    assert github.runs[1].conclusion == "cancelled"


def test_a_command_waits_for_the_review_under_way(github):
    pr = github.open_pull_request({"k.cu": NARROW_BALLOT})
    review, seen = pr.checks[REVIEW], []
    review.status, review.conclusion = "in_progress", None

    def finish():
        seen.extend(pr.comments[-1].reactions)
        review.status, review.conclusion = "completed", "neutral"

    def on_the_next_look():
        github.before("checks/list-for-ref", finish)

    github.before("reactions/create-for-issue-comment", on_the_next_look)
    github.before("repos/get-collaborator-permission-level", lambda: seen.append(review.status))
    assert "Committed the safe fixes" in ask(pr, "/port fix")
    assert seen == ["eyes", "completed"]


@pytest.mark.parametrize(("opened_by", "looks"), [("comment-7", 4), ("run-1-1", 2)])
def test_a_review_waits_a_while_for_a_commands_but_not_for_a_dead_run(github, opened_by, looks):
    pr = github.open_pull_request({"k.cu": CLEAN})
    review = pr.checks[REVIEW]
    review.status, review.external_id = "in_progress", f"waveport:1:{pr.number}:{opened_by}"
    earlier = len(github.calls)
    pr.mark_ready()
    calls = [call.operation for call in github.calls[earlier:]]
    assert calls.count("checks/list-for-ref") == looks
    assert review.status == "completed"


def test_a_run_of_one_check_says_which_run_it_stops(github):
    pr = with_runner(github, CONFIG).open_pull_request({"k.cu": CLEAN})
    assert f"This stopped `{MI300X}`" in ask(pr, "/port test total")
    assert [run.conclusion for run in github.runs] == ["cancelled", None]


def test_an_outage_is_tried_again_and_then_named(github, action, capsys):
    github.fail("pulls/create-review", after_write=True)
    pr = github.open_pull_request({"k.cu": NARROW_BALLOT})
    assert (len(pr.reviews), action.steps[-1].status) == (1, 0)
    github.fail("pulls/list-files", times=3, message="Down\n::set-output x")
    assert "could not finish" in ask(pr, "/port review")
    assert (action.steps[-1].status, pr.checks[REVIEW].status) == (1, "completed")
    assert capsys.readouterr().out.endswith("502: Down%0A::set-output x\n")


@pytest.mark.parametrize(
    ("event", "inputs", "message"),
    [
        ("push", {}, "a merge group or a comment, not 'push'"),
        ("pull_request", {"runner": "mi300x"}, "The input 'runner' should be 'none', "),
        ("pull_request", {"token": ""}, "The input 'token' is not set"),
        ("pull_request", {"mode": "report"}, "The input 'ticket' must be"),
    ],
)
def test_wrong_use_is_named(github, action, capsys, event, inputs, message):
    github.open_pull_request({"README.md": "words"})
    run = run_again(github)
    run.event_name = event
    assert action.step(run, action.permissions, **{"mode": "review"} | inputs).status == 2
    assert message in capsys.readouterr().out
