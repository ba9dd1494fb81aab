"""What a team can switch off: whole pull requests, runs, and files."""

import pytest

from tests.action.in_process import Action
from tests.handlers.material import (
    CLEAN,
    FAILING,
    INLINE_PTX,
    MI300X,
    NARROW_BALLOT,
    REVIEW,
    RUNNER,
    uploaded,
    with_runner,
)
from waveport.config import parse_config
from waveport.project.project import is_excluded

SKIP = f"""\
fail_on = "high"
{RUNNER}
[skip]
labels = ["CUDA only"]
authors = ["renovate[bot]"]
base_branches = ["release/*"]
"""


@pytest.fixture(autouse=True, params=["App", "Action"])
def entry_point(request, github, bot):
    if request.param == "Action":
        Action(github)
    return request.param


def stages(pr):
    return {name: run.conclusion or run.status for name, run in pr.checks.items()}


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"labels": ["cuda ONLY"]}, "skip.labels"),
        ({"author": "Renovate[bot]"}, "skip.authors"),
        ({"base": "release/1.2"}, "skip.base_branches"),
    ],
)
def test_a_skipped_pull_request_gets_both_checks_and_no_pass(github, options, key):
    repository = github.create_repository()
    repository.commit({"README.md": "Cut before there was a configuration\n"}, "release/1.2")
    repository.commit({"waveport.toml": SKIP})

    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT}, **options)

    assert stages(pr) == {REVIEW: "skipped", MI300X: "skipped"}
    assert key in pr.checks[REVIEW].summary
    assert (pr.threads, pr.summary, repository.runs) == ([], None, [])


def test_a_pull_request_cannot_skip_itself(github):
    repository = with_runner(github)

    pr = repository.open_pull_request(
        {"k.cu": NARROW_BALLOT, "waveport.toml": 'skip.authors = ["author"]\n'}
    )

    assert len(pr.threads) == 1


def test_taking_the_label_off_brings_the_review_and_the_run(github):
    pr = with_runner(github, SKIP).open_pull_request({"k.cu": NARROW_BALLOT}, labels=["CUDA only"])

    pr.unlabel("CUDA only")

    assert (stages(pr), len(pr.threads)) == ({REVIEW: "failure", MI300X: "queued"}, 1)


def test_a_label_put_on_later_hides_no_result_of_a_run(github):
    repository = with_runner(github, SKIP)
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT})
    repository.runs[0].finish("failure", uploaded(repository.runs[0], checks=(FAILING,)))

    pr.label("CUDA only")

    assert stages(pr) == {REVIEW: "skipped", MI300X: "failure"}


def test_a_command_reviews_a_skipped_pull_request(github):
    pr = with_runner(github, SKIP).open_pull_request({"k.cu": NARROW_BALLOT}, labels=["CUDA only"])

    pr.comment("/port review")

    assert (stages(pr), len(pr.threads)) == ({REVIEW: "failure", MI300X: "skipped"}, 1)


def test_runs_can_wait_for_a_label(github):
    repository = with_runner(github, 'runner.label = "run-amd"\n')
    pr = repository.open_pull_request({"k.cu": CLEAN})
    assert (pr.checks[MI300X].conclusion, repository.runs) == ("skipped", [])
    assert "`run-amd`" in pr.checks[MI300X].summary

    pr.label("run-amd")
    pr.label("other")
    pr.push({"k.cu": CLEAN + "\n"})

    assert [run.inputs["sha"] for run in repository.runs] == pr.heads


def test_the_label_is_no_approval_of_a_fork(github, entry_point):
    repository = with_runner(github, 'runner.label = "run-amd"\n')

    repository.open_pull_request({"k.cu": CLEAN}, fork=True).label("run-amd")

    assert repository.runs == []


@pytest.mark.parametrize("entry_point", ["App"], indirect=True)
def test_any_other_label_costs_the_app_two_calls(github, entry_point):
    pr = with_runner(github, SKIP).open_pull_request({"k.cu": NARROW_BALLOT})
    pr.repository.runs[0].cancel()
    calls = len(github.calls)

    pr.label("bug")

    assert [call.operation for call in github.calls[calls:]] == ["pulls/get", "repos/get-content"]


@pytest.mark.parametrize(
    ("in_thread", "command", "path"),
    [
        (True, "/port ignore file", "nv/ptx.cu"),
        (True, "/port ignore nv/ptx.cu never built for AMD", "nv/ptx.cu"),
        (False, "/port ignore `nv/ptx.cu`", "nv/ptx.cu"),
        (False, "/port ignore nv", "nv/"),
    ],
)
def test_ignoring_a_file_covers_later_findings_and_offers_the_line(
    github, in_thread, command, path
):
    pr = github.open_pull_request({"nv/ptx.cu": INLINE_PTX, "k.cu": NARROW_BALLOT})
    thread = next(each for each in pr.threads if each.path == "nv/ptx.cu")

    pr.reply(thread, command) if in_thread else pr.comment(command)
    pr.push({"nv/ptx.cu": INLINE_PTX + NARROW_BALLOT})

    reply = (thread.comments if in_thread else pr.comments)[-1].body
    (line,) = (line for line in reply.splitlines() if line.startswith("exclude"))
    assert is_excluded("nv/ptx.cu", parse_config(line.encode()).exclude)
    assert {each.path: each.resolved for each in pr.threads} == {"k.cu": False, "nv/ptx.cu": True}
    assert len(pr.threads) == 2
    assert pr.checks[REVIEW].title == "1 new finding for MI300X (critical)"
    assert f"Not shown: any finding in `{path}`" in pr.summary


def test_ignoring_a_file_at_the_top_spares_its_namesake(github):
    pr = github.open_pull_request({"k.cu": INLINE_PTX, "amd/k.cu": NARROW_BALLOT})

    pr.comment("/port ignore k.cu")

    assert {each.path: each.resolved for each in pr.threads} == {"k.cu": True, "amd/k.cu": False}


def test_a_fix_leaves_an_ignored_file_alone(github):
    pr = github.open_pull_request({"nv.cu": NARROW_BALLOT, "k.cu": NARROW_BALLOT})
    pr.comment("/port ignore nv.cu")

    pr.comment("/port fix")

    kept = {
        path: github.repository.git.file(pr.head_sha, path).decode() == NARROW_BALLOT
        for path in ("nv.cu", "k.cu")
    }
    assert kept == {"nv.cu": True, "k.cu": False}


def test_a_reason_that_begins_like_a_path_dismisses_one_finding(github):
    pr = github.open_pull_request({"nv/k.cu": INLINE_PTX + NARROW_BALLOT})

    pr.reply(pr.threads[0], "/port ignore nv only, as is this file")

    assert [thread.resolved for thread in pr.threads] == [True, False]


def test_a_path_that_the_change_lacks_is_refused(github):
    pr = github.open_pull_request({"k.cu": NARROW_BALLOT})

    pr.comment("/port ignore other.cu")

    assert "changes no file or folder `other.cu`" in pr.comments[-1].body
    assert not pr.threads[0].resolved


def test_the_author_of_a_fork_cannot_ignore_a_file(github):
    pr = github.open_pull_request({"k.cu": NARROW_BALLOT}, fork=True)

    pr.comment("/port ignore k.cu", by="outsider")

    assert "for people with write access" in pr.comments[-1].body
