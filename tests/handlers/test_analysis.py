"""Changes that are too large to review whole."""

import asyncio
import time

import pytest

from tests.fake_github.routes import pulls as fake_pulls
from tests.handlers.material import CLEAN, INLINE_PTX, NARROW_BALLOT, REVIEW
from waveport.cpp.limits import StoppedError, check_budget
from waveport.github import pulls, tree
from waveport.github.errors import GitHubError
from waveport.handlers import analysis, assessment, pull_request

PADDING = "// padding\n" * 100


def test_past_the_limit_the_largest_files_are_named_and_left_alone(github, monkeypatch):
    monkeypatch.setattr(analysis, "MAX_CHANGED_BYTES", 1000)
    github.repository.commit({"waveport.toml": 'exclude = ["vendor/**"]'})
    pr = github.open_pull_request({"grows.cu": NARROW_BALLOT, "vendor/big.cu": PADDING})
    assert "too large" not in pr.checks[REVIEW].summary

    pr.push({"grows.cu": NARROW_BALLOT + PADDING, "ptx.cu": INLINE_PTX})
    assert [(t.path, t.resolved) for t in pr.threads] == [("grows.cu", False), ("ptx.cu", False)]
    for text in (pr.summary, pr.checks[REVIEW].summary):
        assert "`grows.cu`: past the limit" in text
        assert "too large to review whole: 1 file went unread" in text


def test_a_review_that_left_a_file_out_is_no_success(github, monkeypatch):
    monkeypatch.setattr(analysis, "MAX_CHANGED_BYTES", 1000)
    pr = github.open_pull_request({"small.cu": CLEAN, "big.cu": CLEAN + PADDING})
    assert pr.checks[REVIEW].conclusion == "neutral"


def test_a_finding_in_a_file_that_github_no_longer_lists_is_not_called_fixed(github, monkeypatch):
    monkeypatch.setattr(fake_pulls, "MOST_FILES", 2)
    monkeypatch.setattr(assessment, "MAX_LISTED_FILES", 2)
    pr = github.open_pull_request({"z.cu": NARROW_BALLOT})
    pr.push({"a.cu": CLEAN, "b.md": "words"})
    assert "only 2 of the 3" in pr.summary
    assert [thread.resolved for thread in pr.threads] == [False]


def test_past_the_limit_on_diffs_a_finding_stands_in_the_summary(github, monkeypatch):
    monkeypatch.setattr(pulls, "MAX_PATCH_CHARACTERS", 1000)
    files = {"a.md": PADDING[:900], "b.cu": NARROW_BALLOT, "c.cu": INLINE_PTX + PADDING}
    pr = github.open_pull_request(files)
    assert [thread.path for thread in pr.threads] == ["b.cu"]
    assert "c.cu:3" in pr.summary


def test_too_much_source_is_refused_before_it_is_fetched(github, monkeypatch):
    monkeypatch.setattr(tree, "MAX_READ_BYTES", 1000)
    github.repository.commit({"big.h": PADDING})
    with pytest.raises(GitHubError, match="reading over"):
        github.open_pull_request({"k.cu": '#include "big.h"\n' + CLEAN})
    assert [call.operation for call in github.calls].count("git/get-blob") == 1


@pytest.mark.parametrize("ending", ["closed", "pushed to"])
def test_the_analysis_of_a_pull_request_that_has_moved_on_stops(github, monkeypatch, ending):
    stopped, real_fetch = [], analysis.fetch_pull

    def endless(*_):
        give_up = time.monotonic() + 10
        try:
            while time.monotonic() < give_up:
                check_budget()
                time.sleep(0.005)
        except StoppedError:
            stopped.append(True)
            raise

    async def moved_on(api, number):
        pull = await real_fetch(api, number)
        pushed = {"head": pull.head.model_copy(update={"sha": "f" * 40})}
        return pull.model_copy(update={"state": "closed"} if ending == "closed" else pushed)

    monkeypatch.setattr(analysis, "POLL_SECONDS", 0.2)
    monkeypatch.setattr(analysis, "review_for_comments", endless)
    monkeypatch.setattr(analysis, "fetch_pull", moved_on)
    monkeypatch.setattr(pull_request._Visit, "_superseded", lambda *_: asyncio.sleep(0, True))
    pr = github.open_pull_request({"k.cu": NARROW_BALLOT})
    assert (stopped, pr.threads) == ([True], [])
