import pytest

from tests.handlers.material import CLEAN, FAILING, MI300X, RUNNER, uploaded, with_runner
from waveport.handlers.gpu.run import LISTING_LAG_SECONDS, MAX_DISPATCHES
from waveport.results import MAX_RESULT_BYTES

DISPATCH = "actions/create-workflow-dispatch"


@pytest.fixture
def repository(github):
    return with_runner(github)


@pytest.fixture
def pr(repository):
    return repository.open_pull_request({"k.cu": CLEAN})


@pytest.mark.parametrize("told_the_run", [True, False])
def test_the_check_goes_from_queued_to_running_to_the_result(github, repository, told_the_run):
    github.dispatch_returns_run = told_the_run
    pr = repository.open_pull_request({"k.cu": CLEAN})
    (run,), check = repository.runs, pr.checks[MI300X]
    assert (run.inputs["sha"], check.status) == (pr.head_sha, "queued")
    assert check.details_url == run.html_url

    run.start()
    assert check.status == "in_progress"

    run.finish(artifacts=uploaded(run))
    assert check.conclusion == "success"
    assert run.html_url in check.summary


def test_a_failed_test_is_named(repository, pr):
    (run,) = repository.runs
    run.finish("failure", uploaded(run, checks=(FAILING,)))
    assert pr.checks[MI300X].conclusion == "failure"
    assert "test_row_sum" in pr.checks[MI300X].summary


def holding(content):
    return lambda run: {"waveport-result": content}


@pytest.mark.parametrize(
    ("artifacts", "reason"),
    [
        (lambda run: {}, "uploaded no result"),
        (lambda run: uploaded(run, device=None), "GPU"),
        (lambda run: uploaded(run, backend="emulator"), "GPU"),
        (lambda run: uploaded(run, checks=()), "test"),
        (lambda run: uploaded(run, job="1-1"), "another job or commit"),
        (lambda run: uploaded(run, sha="0" * 40), "another job or commit"),
        (holding({"result.json": b"{"}), "not JSON"),
        (holding({"other.json": b"{}"}), "not a zip file that holds"),
        (holding(b"plain text"), "not a zip file that holds"),
        (holding({"result.json": b" " * (MAX_RESULT_BYTES + 1)}), "larger than 8 MiB"),
        (holding(bytes(MAX_RESULT_BYTES + 1)), "larger than 8 MiB"),
    ],
)
@pytest.mark.slow
def test_a_green_run_without_the_evidence_is_no_pass(repository, pr, artifacts, reason):
    (run,), check = repository.runs, pr.checks[MI300X]
    run.finish("success", artifacts(run))
    assert check.conclusion == "failure"
    assert reason in f"{check.title} {check.summary}"
    assert run.html_url in check.summary


def test_a_passing_result_from_a_run_that_failed_is_no_pass(repository, pr):
    repository.runs[0].finish("timed_out", uploaded(repository.runs[0]))
    assert pr.checks[MI300X].conclusion == "failure"
    assert "timed_out" in pr.checks[MI300X].summary


def test_an_expired_result_is_no_pass(github, repository, pr):
    github.fail("actions/download-artifact", status=410)
    repository.runs[0].finish(artifacts=uploaded(repository.runs[0]))
    assert pr.checks[MI300X].conclusion == "failure"
    assert "expired" in pr.checks[MI300X].summary


def test_a_result_uploaded_by_another_run_is_not_taken(repository, pr):
    other = repository.open_pull_request({"other.cu": CLEAN})
    ours, theirs = repository.runs
    theirs.finish(artifacts=uploaded(ours))
    assert (pr.checks[MI300X].status, other.checks[MI300X].conclusion) == ("queued", "failure")


def test_a_run_that_a_person_cancels_says_so(repository, pr):
    repository.runs[0].cancel()
    check = pr.checks[MI300X]
    assert (check.conclusion, check.title) == ("cancelled", "The run was cancelled")


@pytest.mark.parametrize(("starts", "title"), [(False, "never started"), (True, "timed out")])
def test_a_run_past_its_deadline_is_cancelled_and_fails(github, bot, starts, title):
    pr = with_runner(github, "runner.timeout = 30").open_pull_request({"k.cu": CLEAN})
    (run,), check = github.runs, pr.checks[MI300X]
    if starts:
        run.start()
    bot.let_pass(29 * 60)
    assert check.conclusion is None

    bot.let_pass(60)
    assert (check.conclusion, run.conclusion) == ("failure", "cancelled")
    assert title in check.title
    assert "30 minutes" in check.summary


def test_a_result_that_came_while_nobody_listened_beats_the_deadline(github, bot, repository, pr):
    with github.holding() as held:
        repository.runs[0].finish(artifacts=uploaded(repository.runs[0]))
        held.clear()
        bot.let_pass(24 * 3600)
    assert pr.checks[MI300X].conclusion == "success"


def test_a_newer_push_cancels_the_older_run(repository, pr):
    old = pr.checks[MI300X]
    pr.push({"README.md": "words"})
    assert [run.conclusion for run in repository.runs] == ["cancelled", None]
    assert (old.conclusion, old.title) == ("cancelled", "Superseded")


def test_closing_cancels_the_run_and_reopening_starts_another(repository, pr):
    pr.close()
    assert (pr.checks[MI300X].title, repository.runs[0].conclusion) == ("Closed", "cancelled")

    pr.reopen()
    assert (pr.checks[MI300X].status, len(repository.runs)) == ("queued", 2)


@pytest.mark.parametrize("after_write", [True, False])
def test_a_failed_dispatch_ends_in_exactly_one_run(github, bot, repository, after_write):
    github.fail(DISPATCH, after_write=after_write)
    pr = repository.open_pull_request({"k.cu": CLEAN})
    bot.let_pass(LISTING_LAG_SECONDS)
    (run,) = repository.runs
    run.finish(artifacts=uploaded(run))
    assert pr.checks[MI300X].conclusion == "success"


def test_a_crash_that_loses_the_dispatch_finds_its_run(github, bot, repository, pr):
    (job,) = bot.jobs
    bot.jobs[job] = bot.jobs[job].but(run_id=None, accepted=False, dispatches=0, dispatched_at=0)
    github.flush()
    assert [run.id for run in repository.runs] == [bot.jobs[job].run_id]


def test_a_run_that_a_person_dispatched_under_the_jobs_id_is_not_taken(github, bot, repository, pr):
    (job,), (theirs,) = bot.jobs, repository.runs
    theirs.actor = "maintainer"
    bot.jobs[job] = bot.jobs[job].but(run_id=None, accepted=False, dispatches=0, dispatched_at=0)
    theirs.finish(artifacts=uploaded(theirs))
    assert (pr.checks[MI300X].status, len(repository.runs)) == ("queued", 2)


def test_a_dispatch_that_keeps_failing_ends_the_check(github, bot, repository):
    github.fail(DISPATCH, times=MAX_DISPATCHES)
    pr = repository.open_pull_request({"k.cu": CLEAN})
    for _ in range(MAX_DISPATCHES):
        bot.let_pass(LISTING_LAG_SECONDS)
    assert (pr.checks[MI300X].conclusion, repository.runs) == ("failure", [])


def test_a_missing_workflow_is_named(github):
    pr = github.open_pull_request({"k.cu": CLEAN}, base_files={"waveport.toml": RUNNER})
    assert pr.checks[MI300X].conclusion == "failure"
    assert ".github/workflows/waveport-run.yml" in pr.checks[MI300X].summary
