from tests.handlers.commands.talk import ask, replies
from tests.handlers.material import CLEAN, INLINE_PTX, NARROW_BALLOT, REVIEW
from waveport.rules.catalogue import RULES


def test_review_applies_the_new_policy_and_leaves_the_runner_alone(repository):
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT})
    repository.collaborators.pop("author")
    repository.commit({"waveport.toml": 'fail_on = "high"\nrunner = {backend = "emulator"}'})
    assert "again: 1 new finding" in ask(pr, "/port review", by="author")
    assert pr.checks[REVIEW].conclusion == "failure"
    assert (len(pr.threads), len(repository.runs)) == (1, 1)


def test_explain_answers_in_a_findings_thread_and_nowhere_else(github):
    pr = github.open_pull_request({"k.cu": NARROW_BALLOT, "clean.cu": CLEAN})
    (thread,) = pr.threads
    assert RULES["lane-mask-truncated"].explanation in ask(pr, "/port explain", thread=thread)

    copied = pr.comment_on_line("clean.cu", 1, thread.body)
    for command in ("/port explain", "/port ignore"):
        assert "reply in the thread of" in ask(pr, command)
        assert "reply in the thread of" in ask(pr, command, thread=copied)
    assert "| Command |" in replies(pr.comment_on_line("k.cu", 1, "/port help").comments)[0]


def test_a_dismissed_finding_stays_out_of_the_summary_the_gate_and_the_fix(github):
    files = {"k.cu": NARROW_BALLOT, "ptx.cu": INLINE_PTX}
    pr = github.open_pull_request(files, base_files={"waveport.toml": 'fail_on = "high"'})
    ballot, ptx = sorted(pr.threads, key=lambda thread: thread.path)
    reply = ask(pr, "/port ignore only 32 lanes vote, @octocat", thread=ballot)
    assert "by `maintainer`: only 32 lanes vote" in reply
    assert "@octocat" not in reply
    assert (ballot.resolved, ptx.resolved, pr.checks[REVIEW].conclusion) == (True, False, "failure")

    ask(pr, "/port ignore", thread=ptx)
    assert pr.checks[REVIEW].conclusion == "success"
    pr.push({"k.cu": "// A new first line.\n" + NARROW_BALLOT})
    assert (pr.checks[REVIEW].conclusion, len(pr.threads), ballot.resolved) == ("success", 2, True)
    assert "2 findings dismissed" in pr.summary
    assert "no finding to fix" in ask(pr, "/port fix")

    ballot.comments.pop()
    ask(pr, "/port review")
    assert (pr.checks[REVIEW].conclusion, ballot.resolved) == ("failure", False)


def test_a_copied_dismissal_dismisses_nothing(github):
    first = github.open_pull_request({"k.cu": NARROW_BALLOT})
    second = github.open_pull_request({"k.cu": NARROW_BALLOT})
    ask(first, "/port ignore", thread=first.threads[0])
    second.reply(second.threads[0], first.threads[0].comments[-1].body, by="outsider")
    assert "1 new finding" in ask(second, "/port review")
