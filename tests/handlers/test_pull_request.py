import asyncio

import pytest

from tests.handlers.bot import Runs
from tests.handlers.material import CLEAN, INLINE_PTX, MI300X, NARROW_BALLOT, REVIEW, with_runner
from waveport.github.auth import token_session
from waveport.handlers.events import Event
from waveport.handlers.routing import handle
from waveport.handlers.services import Services


def operations(calls):
    return [call.operation for call in calls]


def test_a_finding_gets_one_review_a_summary_and_a_check(github):
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})

    (review,) = pr.reviews
    (thread,) = pr.threads
    assert (review.state, review.commit_id) == ("COMMENTED", pr.head_sha)
    assert (thread.path, thread.start_line or thread.line) == ("scan.cu", 7)
    assert "lane-mask-truncated" in thread.body
    assert f"/blob/{pr.head_sha}/scan.cu#L7" in pr.summary
    assert list(pr.checks) == [REVIEW]
    assert pr.checks[REVIEW].history == ["in_progress", "completed"]
    assert pr.checks[REVIEW].conclusion == "neutral"


def test_a_clean_change_beside_an_old_fault_gets_a_green_check_and_no_comment(github):
    pr = github.open_pull_request(
        {"scan.cu": NARROW_BALLOT + CLEAN}, base_files={"scan.cu": NARROW_BALLOT}
    )
    assert (pr.reviews, pr.comments, pr.checks[REVIEW].conclusion) == ([], [], "success")


def test_a_change_is_judged_against_the_merge_base(github):
    github.repository.commit({"scan.cu": NARROW_BALLOT})
    pr = github.open_pull_request({"other.cu": CLEAN})
    github.repository.commit({"scan.cu": CLEAN})
    pr.push({"scan.cu": NARROW_BALLOT + CLEAN})
    assert pr.threads == []


def test_a_renamed_and_a_deleted_file_add_nothing(github):
    pr = github.open_pull_request(
        {"old.cu": None, "new.cu": NARROW_BALLOT, "ptx.cu": None},
        base_files={"old.cu": NARROW_BALLOT, "ptx.cu": INLINE_PTX},
    )
    assert (pr.threads, pr.checks[REVIEW].conclusion) == ([], "success")


def test_a_draft_gets_the_check_only_until_it_is_ready(github):
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT}, draft=True)
    assert (pr.reviews, pr.comments) == ([], [])
    assert "scan.cu:7" in pr.checks[REVIEW].summary

    pr.mark_ready()
    assert len(pr.threads) == len(pr.comments) == len(github.repository.check_runs) == 1


def test_a_changed_base_is_reviewed_and_a_changed_title_is_not(github):
    github.repository.commit({"notes.txt": "old"}, branch="release")
    pr = github.open_pull_request({"more.cu": CLEAN}, base_files={"scan.cu": NARROW_BALLOT})
    github.calls.clear()
    pr.edit_title("Another title")
    assert github.calls == []

    pr.change_base("release")
    assert [thread.path for thread in pr.threads] == ["scan.cu"]
    assert pr.checks[REVIEW].conclusion == "neutral"


def test_a_pull_request_closed_before_its_turn_is_reviewed_once_reopened(github):
    with github.holding():
        pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
        pr.close()
    assert github.writes == []

    pr.reopen()
    assert len(pr.threads) == 1


def test_a_404_ends_the_job(github):
    with github.holding():
        github.open_pull_request({"scan.cu": NARROW_BALLOT}).delete()
    assert operations(github.calls) == ["apps/create-installation-access-token", "pulls/get"]


@pytest.mark.parametrize("fork", [False, True])
def test_both_re_run_buttons_make_a_new_check_and_no_new_comment(github, fork):
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT}, fork=fork)
    pr.rerun(pr.checks[REVIEW])
    pr.rerun_all()
    assert [check.conclusion for check in github.repository.check_runs] == ["neutral"] * 3
    assert (len(pr.threads), [comment.edits for comment in pr.comments]) == (1, [0])


def test_events_out_of_order_review_only_the_newest_commit(github):
    with github.holding() as held:
        pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
        pr.push({"scan.cu": CLEAN, "ptx.cu": INLINE_PTX})
        held.reverse()
    assert [thread.path for thread in pr.threads] == ["ptx.cu"]
    assert [check.head_sha for check in github.repository.check_runs] == [pr.head_sha]


def test_a_push_during_the_review_drops_it(github):
    with github.holding():
        pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
        github.before("git/get-tree", lambda: pr.push({"scan.cu": CLEAN}))
    assert (pr.reviews, pr.comments) == ([], [])
    assert [check.conclusion for check in github.repository.check_runs] == ["cancelled", "success"]


def test_a_check_left_open_by_a_failed_try_is_closed_after_a_push(github):
    with github.holding():
        pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
        github.fail("checks/create", after_write=True)
        github.before("checks/create", lambda: pr.push({"scan.cu": CLEAN}))
    assert [check.conclusion for check in github.repository.check_runs] == ["cancelled", "success"]


def test_a_push_announced_before_github_shows_it_is_waited_for(github):
    pr = github.open_pull_request({"scan.cu": CLEAN})
    with github.holding():
        old, new = pr.head_sha, pr.push({"scan.cu": NARROW_BALLOT})
        pr.move_head(old)
        github.before("pulls/get", lambda: github.before("pulls/get", lambda: pr.move_head(new)))
    assert [review.commit_id for review in pr.reviews] == [new]


def test_two_pull_requests_on_one_commit_keep_their_own_checks(github):
    with github.holding():
        first = github.open_pull_request({"scan.cu": CLEAN})
        second = github.open_pull_request({"other.cu": CLEAN})
        second.move_head(first.head_sha)
    assert len({check.external_id for check in github.repository.check_runs}) == 2


def test_files_past_the_first_page_are_reviewed(github):
    notes = {f"docs/{index:03}.txt": str(index) for index in range(120)}
    pr = github.open_pull_request(notes | {"z/scan.cu": NARROW_BALLOT})
    assert [thread.path for thread in pr.threads] == ["z/scan.cu"]


def test_files_that_github_does_not_list_are_owned_up_to(github):
    pr = github.open_pull_request({f"docs/{index}.txt": "x" for index in range(3001)})
    assert "only 3,000 of the 3,001" in pr.checks[REVIEW].summary
    assert pr.checks[REVIEW].conclusion == "neutral"


def test_a_finding_in_a_file_without_a_patch_goes_to_the_summary(github):
    github.patch_limit = 10
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
    assert "pulls/create-review" not in operations(github.calls)
    assert "scan.cu:7" in pr.summary


def test_a_file_too_large_to_analyse_is_listed_and_the_rest_reviewed(github):
    pr = github.open_pull_request({"huge.cu": "// padding\n" * 200_000, "scan.cu": NARROW_BALLOT})
    assert [thread.path for thread in pr.threads] == ["scan.cu"]
    assert "`huge.cu`: larger than" in pr.checks[REVIEW].summary


@pytest.mark.parametrize(
    "content",
    [
        NARROW_BALLOT.replace("\n", "\r\n").encode(),
        NARROW_BALLOT.encode("utf-8-sig"),
        (NARROW_BALLOT + "// Größe\n").encode("latin-1"),
    ],
    ids=["crlf", "bom", "latin-1"],
)
def test_a_file_as_users_save_it_gets_the_same_comment(github, content):
    pr = github.open_pull_request({"a b#1/SCAN.CU": content, "other.cu": CLEAN})
    assert [(t.path, t.start_line or t.line) for t in pr.threads] == [("a b#1/SCAN.CU", 7)]


def test_a_change_with_no_gpu_file_takes_six_calls(github):
    repository = with_runner(github)
    repository.open_pull_request({"first.md": "gets the token"})
    github.calls.clear()
    pr = repository.open_pull_request({"README.md": "words"})
    assert len(github.calls) <= 6, operations(github.calls)
    assert (pr.checks[REVIEW].conclusion, pr.checks[MI300X].conclusion) == ("success", "skipped")


def test_a_push_to_five_gpu_files_takes_twenty_calls(github):
    files = {f"k{index}.cu": CLEAN.replace("twice", f"k{index}") for index in range(5)}
    github.repository.commit(files)
    pr = github.open_pull_request({path: "// one\n" + text for path, text in files.items()})
    github.calls.clear()
    pr.push({path: text + NARROW_BALLOT for path, text in files.items()})
    (thread,) = pr.threads
    assert all(path in thread.body + thread.path for path in files)
    assert len(github.calls) <= 20, operations(github.calls)


def test_a_plain_token_does_the_same_work(github, bot):
    github.connect(None)
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
    token = github.issue_token(github.app).secret
    event = Event(
        id="1",
        installation=0,
        repository="acme/kernels",
        number=1,
        sha=pr.head_sha,
        reason="opened",
    )

    async def run():
        login = github.app.login
        async with token_session(token, event.repository, login=login, api_url=github.url) as api:
            await handle(api, pr.number, event, Services(Runs(bot, pr.number), None))

    asyncio.run(run())
    asyncio.run(run())
    assert len(pr.threads) == len(pr.comments) == len(github.repository.check_runs) == 1
