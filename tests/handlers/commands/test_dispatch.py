from tests.handlers.commands.talk import ask, branches, replies
from tests.handlers.material import CLEAN, NARROW_BALLOT
from waveport.handlers.commands import dispatch as obey
from waveport.handlers.commands.table import COMMANDS


def test_help_lists_every_command_and_a_typo_gets_the_nearest(github):
    pr = github.open_pull_request({"README.md": "words"})
    table = ask(pr, "Thanks!\r\n\r\n/PORT Help\r\n")
    assert all(f"| `{command.usage}` |" in table for command in COMMANDS)
    assert "Did you mean `/port bench [SHA]" in ask(pr, "/port bnech")
    assert "`/port @octocat` is not a command. `/port help`" in ask(pr, "/port @octocat")
    assert "takes nothing after it" in ask(pr, "/port fix everything")
    assert "at most 500 characters" in ask(pr, "/port test " + "x" * 600)
    assert "Only the first command" in ask(pr, "/port help\n/port fix")


def test_without_write_access_the_author_only_reads_and_others_do_nothing(github, repository):
    repository.collaborators |= {"author": "triage"}
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT})
    before = branches(repository), [run.conclusion for run in repository.runs]
    for name in ("", "fix", f"test {pr.head_sha}", "bench", "tune total", "cancel"):
        assert "for people with write access." in ask(pr, f"/port {name}", by="author")
    assert "write access." in ask(pr, "/port ignore", by="author", thread=pr.threads[0])
    assert "and the pull request's author" in ask(pr, "/port review", by="passer-by")
    assert "| Command |" in ask(pr, "/port help", by="author")
    assert (branches(repository), [run.conclusion for run in repository.runs]) == before
    assert not pr.threads[0].resolved


def test_the_author_is_told_of_the_rate_limit_once(github, monkeypatch):
    monkeypatch.setattr(obey, "GUEST_COMMANDS", 2)
    pr = github.open_pull_request({"k.cu": CLEAN}, fork=True)
    for by in ("passer-by", "outsider", "outsider"):
        assert "rate limit" not in ask(pr, "/port help", by=by)
    assert "rate limit is 2 commands an hour" in ask(pr, "/port help", by="outsider")
    assert pr.comment("/port review", by="outsider").reactions == ["eyes", "confused"]
    assert len(replies(pr.comments)) == 4
    assert "| Command |" in ask(pr, "/port help")

    monkeypatch.setattr(obey, "GUEST_WINDOW_SECONDS", -1)
    assert "| Command |" in ask(pr, "/port help", by="outsider")


def test_quotes_code_edits_bots_and_plain_issues_trigger_nothing(github):
    pr = github.open_pull_request({"README.md": "words"})
    github.calls.clear()
    pr.comment("> /port fix\n\n```\n/port\n```\nTry `/port help`.")
    pr.comment("/port help", by="other[bot]")
    pr.edit_comment(pr.comment("Hello"), "/port help")
    with github.holding() as held:
        pr.comment("/port help")
        del held[0].payload["issue"]["pull_request"]
    assert github.calls == []


def test_a_redelivery_or_a_lost_answer_runs_nothing_twice(github, repository):
    pr = repository.open_pull_request({"k.cu": CLEAN}, draft=True)
    github.fail("checks/create", after_write=True)
    github.fail("issues/create-comment", after_write=True)
    ask(pr, "/port test")
    github.redeliver(next(d for d in github.deliveries if '"/port test"' in d.body.decode()))
    assert (len(repository.runs), len(replies(pr.comments))) == (1, 1)


def test_a_closed_pull_request_and_a_refusal_by_github_each_get_a_reason(github):
    pr = github.open_pull_request({"k.cu": CLEAN})
    github.fail("pulls/list-files", status=403, message="Not for you")
    assert "could not finish: GitHub answered 403: Not for you" in ask(pr, "/port")
    github.fail("repos/get-collaborator-permission-level", status=403, message="Not to know")
    assert "could not finish: GitHub answered 403: Not to know" in ask(pr, "/port")
    pr.close()
    assert "is closed" in ask(pr, "/port fix")
    assert "is closed" not in ask(pr, "/port cancel")
