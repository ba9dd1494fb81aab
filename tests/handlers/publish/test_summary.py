import pytest

from tests.handlers.material import CLEAN, NARROW_BALLOT, REVIEW, ScriptedModel, redeliver
from waveport.handlers import pull_request


@pytest.fixture
def model(bot):
    bot.model = ScriptedModel()
    return bot.model


def test_with_no_model_the_summary_says_so(github):
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
    assert "no language model is configured" in pr.summary


def test_a_quick_model_is_in_the_first_version(github, model):
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
    assert "take 1" in pr.summary
    assert pr.comments[0].edits == 0


def test_a_slow_model_holds_up_nothing_and_is_edited_in(github, model, monkeypatch):
    monkeypatch.setattr(pull_request, "PATIENCE_SECONDS", 0.01)
    model.ready.clear()
    github.before("checks/update", model.ready.set)
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
    assert [call.operation for call in github.writes] == [
        "checks/create",
        "pulls/create-review",
        "issues/create-comment",
        "checks/update",
        "issues/update-comment",
    ]
    assert "take 1" in pr.summary


def test_the_model_is_asked_once_for_the_same_facts_and_again_on_a_re_run(github, model):
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
    redeliver(github, "opened")
    assert (model.questions, pr.comments[0].edits) == (1, 0)

    pr.rerun(pr.checks[REVIEW])
    assert "take 2" in pr.summary


def test_a_clean_change_and_a_draft_are_never_sent_to_the_model(github, model):
    github.open_pull_request({"clean.cu": CLEAN})
    github.open_pull_request({"scan.cu": NARROW_BALLOT}, draft=True)
    assert model.questions == 0


def test_an_answer_about_a_superseded_commit_is_dropped(github, model):
    with github.holding():
        pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
        model.on_question = lambda: model.questions == 1 and pr.push({"README.md": "words"})
    assert "take 2" in pr.summary
    assert pr.comments[0].edits == 0
