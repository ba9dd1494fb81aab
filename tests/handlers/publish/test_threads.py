import random

import pytest

from tests.handlers.material import CLEAN, INLINE_PTX, NARROW_BALLOT, REVIEW, WIDE_BALLOT
from waveport.handlers.publish.summary import Summary


def resolved(pr):
    return [thread.resolved for thread in pr.threads]


@pytest.fixture
def pr(github):
    return github.open_pull_request({"scan.cu": NARROW_BALLOT})


def test_a_fixed_finding_is_resolved_and_not_repeated(pr):
    pr.apply_suggestion(pr.threads[0])
    assert resolved(pr) == [True]
    assert "no new finding" in pr.summary
    assert pr.checks[REVIEW].conclusion == "success"


def test_a_finding_that_moves_is_not_repeated(pr):
    pr.push({"scan.cu": "// three\n// more\n// lines\n" + NARROW_BALLOT}, force=True)
    assert resolved(pr) == [False]
    assert "scan.cu:10" in pr.summary


def test_a_second_finding_gets_a_review_of_its_own(pr):
    pr.push({"ptx.cu": INLINE_PTX})
    assert [len(review.comments) for review in pr.reviews] == [1, 1]


def test_taking_the_only_gpu_file_out_resolves_its_thread(pr):
    pr.push({"scan.cu": None, "README.md": "words"})
    assert resolved(pr) == [True]
    assert "scan.cu" not in pr.summary


def test_a_finding_that_returns_reopens_its_thread(pr):
    pr.push({"scan.cu": WIDE_BALLOT})
    pr.push({"scan.cu": NARROW_BALLOT})
    assert resolved(pr) == [False]


@pytest.mark.parametrize("is_fixed", [False, True])
def test_a_thread_ends_right_when_a_push_is_undone_before_its_summary(pr, monkeypatch, is_fixed):
    async def cut_off(_):
        pass

    before, after = (WIDE_BALLOT, NARROW_BALLOT) if is_fixed else (NARROW_BALLOT, WIDE_BALLOT)
    pr.push({"scan.cu": before + CLEAN})
    with monkeypatch.context() as patch:
        patch.setattr(Summary, "write", cut_off)
        pr.push({"scan.cu": after})
    assert resolved(pr) == [not is_fixed]

    pr.push({"scan.cu": before})
    assert resolved(pr) == [is_fixed]


def test_a_thread_that_a_person_resolved_is_left_alone(pr):
    pr.resolve(pr.threads[0])
    for content in (NARROW_BALLOT + CLEAN, WIDE_BALLOT, NARROW_BALLOT):
        pr.push({"scan.cu": content})
        assert [thread.resolved_by for thread in pr.threads] == ["maintainer"]


def test_a_thread_that_a_person_reopened_stays_open(pr):
    pr.push({"scan.cu": WIDE_BALLOT})
    pr.unresolve(pr.threads[0])
    pr.push({"README.md": "words"})
    assert resolved(pr) == [False]


def test_a_comment_that_a_person_deleted_is_not_posted_again(pr):
    pr.threads.clear()
    pr.push({"README.md": "words"})
    assert pr.threads == []


def test_a_deleted_summary_is_posted_again_and_the_line_comment_is_not(pr):
    pr.delete_comment(pr.comments[0])
    pr.push({"README.md": "words"})
    assert len(pr.comments) == len(pr.threads) == 1


@pytest.mark.parametrize(("content", "expected"), [(NARROW_BALLOT, False), (WIDE_BALLOT, True)])
def test_a_file_that_cannot_be_read_leaves_its_thread_as_it_was(pr, content, expected):
    pr.push({"scan.cu": content + CLEAN})
    pr.push({"scan.cu": content + "// padding\n" * 200_000})
    assert resolved(pr) == [expected]


def test_markers_in_other_peoples_comments_count_for_nothing(github, pr):
    with github.holding():
        other = github.open_pull_request({"scan.cu": NARROW_BALLOT})
        copy = other.comment(pr.summary, by="outsider")
        other.comment_on_line("scan.cu", 7, pr.threads[0].body, by="outsider")
    assert [thread.author for thread in other.threads] == ["outsider", github.app.login]

    other.push({"scan.cu": WIDE_BALLOT})
    assert (resolved(other), copy.edits) == ([False, True], 0)


def test_our_comments_are_found_behind_a_page_of_others(github):
    with github.holding():
        pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
        for index in range(101):
            pr.comment(f"remark {index}")
            pr.comment_on_line("scan.cu", 1, f"remark {index}")
    pr.push({"scan.cu": WIDE_BALLOT})
    assert resolved(pr) == [False] * 101 + [True]
    assert "no new finding" in pr.summary


def test_at_most_twenty_comments_stand_however_often_it_runs(github):
    pr = github.open_pull_request(
        {f"k{n}.cu": NARROW_BALLOT.replace("(keep)", f"(i > {n})") for n in range(23)}
    )
    pr.rerun(pr.checks[REVIEW])
    assert len(pr.threads) == 20
    assert "23 new findings" in pr.summary


def test_a_refused_review_falls_back_to_the_summary_and_is_tried_on_the_next_push(github):
    github.fail("pulls/create-review", status=422, message="Line could not be resolved")
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
    assert pr.threads == []
    assert "scan.cu:7" in pr.summary
    assert "refused the line comments" in pr.summary

    pr.push({"README.md": "words"})
    assert len(pr.threads) == 1
    assert "refused" not in pr.summary


def test_a_locked_conversation_still_gets_the_check(github):
    github.fail("issues/create-comment", status=403, message="Issue is locked")
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
    assert pr.summary is None
    assert "scan.cu:7" in pr.checks[REVIEW].summary


def test_without_the_right_to_resolve_the_review_still_ends(github, pr):
    github.app.permissions["contents"] = "read"
    github.revoke_tokens()
    pr.push({"scan.cu": WIDE_BALLOT})
    assert (resolved(pr), pr.checks[REVIEW].conclusion) == ([False], "success")


WRITES = (
    "pulls/create-review",
    "issues/create-comment",
    "issues/update-comment",
    "checks/create",
    "checks/update",
    "graphql",
)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_any_history_with_failing_writes_and_repeated_events_ends_the_same(github, seed):
    chance = random.Random(seed)
    faults = {"scan.cu": NARROW_BALLOT, "ptx.cu": INLINE_PTX}
    pr, ever = None, set()
    for step in range(4):
        for operation in chance.sample(WRITES, 3):
            github.fail(operation, after_write=chance.random() < 0.7)
        faulty = {path for path in faults if chance.random() < 0.6}
        ever |= faulty
        files = {path: faults[path] if path in faulty else CLEAN for path in faults}
        files["step.txt"] = str(step)
        if pr:
            pr.push(files)
        else:
            pr = github.open_pull_request(files)

        expected = sorted((path, path not in faulty) for path in ever)
        assert sorted((thread.path, thread.resolved) for thread in pr.threads) == expected
        assert len(pr.comments) == bool(ever)
        assert [check.status for check in github.repository.check_runs] == ["completed"] * (
            step + 1
        )

        github.calls.clear()
        github.redeliver(chance.choice([d for d in github.deliveries if d.event == "pull_request"]))
        assert github.writes == []


def test_a_comment_on_two_findings_is_resolved_with_the_last_of_them(github):
    ptx = ' asm("bar.sync 0;");'
    pr = github.open_pull_request({"k.cu": NARROW_BALLOT.replace("(keep);", f"(keep);{ptx}")})
    pr.push({"k.cu": WIDE_BALLOT.replace("(keep);", f"(keep);{ptx}")})
    assert resolved(pr) == [False]
    pr.push({"k.cu": WIDE_BALLOT})
    assert resolved(pr) == [True]
