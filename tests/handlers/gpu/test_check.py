import pytest

from tests.handlers.material import CLEAN, MI300X, REVIEW, RUNNER, redeliver, uploaded, with_runner


@pytest.fixture
def repository(github):
    return with_runner(github)


@pytest.fixture
def fork(repository):
    return repository.open_pull_request({"k.cu": CLEAN}, fork=True)


def test_a_draft_is_skipped_and_runs_once_ready(repository):
    pr = repository.open_pull_request({"k.cu": CLEAN}, draft=True)
    assert (pr.checks[MI300X].conclusion, repository.runs) == ("skipped", [])

    pr.mark_ready()
    assert (pr.checks[MI300X].status, len(repository.runs)) == ("queued", 1)


def test_a_change_with_no_gpu_file_is_skipped(repository):
    pr = repository.open_pull_request({"README.md": "words", "host.h": "int f();\n"}, fork=True)
    assert (pr.checks[MI300X].conclusion, repository.runs) == ("skipped", [])


def test_a_commit_runs_once_whatever_else_happens(github, repository):
    pr = repository.open_pull_request({"k.cu": CLEAN})
    redeliver(github, "opened")
    (run,) = repository.runs
    run.finish(artifacts=uploaded(run))
    pr.close()
    pr.reopen()
    pr.rerun(pr.checks[REVIEW])
    assert (pr.checks[MI300X].conclusion, repository.runs) == ("success", [run])


def test_each_re_run_button_runs_it_once_more(github, repository):
    pr = repository.open_pull_request({"k.cu": CLEAN})
    repository.runs[0].cancel()
    pr.rerun(pr.checks[MI300X])
    repository.runs[1].cancel()
    redeliver(github, "rerequested")
    pr.rerun_all()
    assert len({run.inputs["job"] for run in repository.runs}) == len(repository.runs) == 3


def test_a_re_run_on_an_older_commit_starts_nothing(repository):
    pr = repository.open_pull_request({"k.cu": CLEAN})
    old = pr.checks[MI300X]
    pr.push({"README.md": "words"})
    repository.runs[1].cancel()
    pr.rerun(old)
    assert len(repository.runs) == 2


def test_a_forks_commit_waits_for_someone_with_write_access(repository, fork):
    check = fork.checks[MI300X]
    assert (check.conclusion, check.buttons) == ("action_required", ["Approve and run"])

    fork.press(check, "approve", by="outsider")
    assert repository.runs == []
    assert "`outsider` has no write access" in fork.checks[MI300X].summary

    fork.press(check, "approve", by="maintainer")
    fork.press(check, "approve", by="maintainer")
    assert [run.inputs["sha"] for run in repository.runs] == [fork.head_sha]
    assert fork.checks[MI300X].status == "queued"


def test_an_approval_does_not_reach_a_commit_pushed_meanwhile(github, repository, fork):
    with github.holding():
        fork.press(fork.checks[MI300X], "approve")
        fork.push({"README.md": "words"})
    assert (fork.checks[MI300X].conclusion, repository.runs) == ("action_required", [])


def test_each_commit_of_a_fork_needs_its_own_approval(repository, fork):
    fork.press(fork.checks[MI300X], "approve")
    fork.push({"README.md": "words"})
    assert fork.checks[MI300X].conclusion == "action_required"
    assert [run.conclusion for run in repository.runs] == ["cancelled"]


def test_a_re_run_repeats_an_approval_but_gives_none(repository, fork):
    fork.rerun(fork.checks[MI300X])
    fork.rerun_all()
    assert repository.runs == []

    fork.press(fork.checks[MI300X], "approve")
    repository.runs[0].cancel()
    fork.rerun(fork.checks[MI300X], by="outsider")
    assert len(repository.runs) == 1
    fork.rerun(fork.checks[MI300X], by="maintainer")
    assert len(repository.runs) == 2


def test_emulation_has_a_check_of_its_own_name(github):
    repository = with_runner(github, 'runner.backend = "emulator"')
    pr = repository.open_pull_request({"k.cu": CLEAN})
    (run,) = repository.runs
    run.finish(artifacts=uploaded(run, backend="emulator", device=None))
    assert run.inputs["backend"] == "emulator"
    assert {name: check.conclusion for name, check in pr.checks.items()} == {
        REVIEW: "success",
        "waveport / emulation": "success",
    }


def test_a_separate_runner_repository_must_accept_the_sender(github):
    source = github.create_repository({"waveport.toml": 'runner.repository = "acme/gpu"'})
    pr = source.open_pull_request({"k.cu": CLEAN})
    assert "runner.accept" in pr.checks[MI300X].summary

    host = with_runner(github, RUNNER, name="acme/gpu")
    pr.rerun(pr.checks[MI300X])
    assert (pr.checks[MI300X].conclusion, host.runs) == ("failure", [])

    host.commit({"waveport.toml": 'runner.accept = ["acme/kernels"]'})
    pr.rerun(pr.checks[MI300X])
    (run,) = host.runs
    run.finish(artifacts=uploaded(run))
    assert (run.inputs["repository"], pr.checks[MI300X].conclusion) == ("acme/kernels", "success")


def test_a_check_left_by_a_failed_try_ends_when_a_push_overtakes_the_next(github):
    with github.holding():
        pr = with_runner(github).open_pull_request({"k.cu": CLEAN})

        def push_during_the_retry():
            github.before("pulls/list-files", lambda: pr.push({"README.md": "words"}))

        def lose_the_next_answer():
            github.fail("checks/create", after_write=True)
            github.before("checks/create", push_during_the_retry)

        github.before("git/get-tree", lose_the_next_answer)
    overtaken = [check for check in pr.repository.check_runs if check.head_sha != pr.head_sha]
    assert [(check.name, check.title) for check in overtaken] == [
        (REVIEW, "Superseded"),
        (MI300X, "Superseded"),
    ]
