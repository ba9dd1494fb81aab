import asyncio
from contextlib import closing

import pytest

from tests.handlers.material import CLEAN, REVIEW
from tests.server.watching import reviewed
from waveport.github import deliveries
from waveport.github.auth import App
from waveport.server import missed
from waveport.server.database import Database


def count(github, operation, status):
    return sum((call.operation, call.status) == (operation, status) for call in github.calls)


@pytest.mark.slow
def test_what_found_the_server_down_is_asked_for_again_and_only_that(github, serving, monkeypatch):
    monkeypatch.setenv("WAVEPORT_UPKEEP_SECONDS", "0.2")
    monkeypatch.setattr(missed, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(missed, "MOST_A_PASS", 2)
    monkeypatch.setattr(deliveries, "PAGE_SIZE", 4)
    monkeypatch.setattr(missed, "ask_again", delivered_at_once(github, missed.ask_again))
    pulls = [github.open_pull_request({f"k{index}.cu": CLEAN}) for index in range(3)]
    pulls[0].comment("looks good")
    github.fail("apps/redeliver-webhook-delivery")
    with serving():
        assert [reviewed(github, pr) for pr in pulls] == ["success"] * 3
        lists = "apps/list-webhook-deliveries"
        so_far = count(github, lists, 200)
        github.wait_until(lambda: count(github, lists, 200) > so_far + 10)
    again = [attempt.delivery for attempt in github.attempts if attempt.redelivery]
    assert sorted(delivery.event for delivery in again) == ["issue_comment", *["pull_request"] * 3]
    assert [check.name for check in github.repository.check_runs] == [REVIEW] * 3


def test_one_failed_call_does_not_end_a_pass(github, tmp_path, monkeypatch):
    """A long log would otherwise never be read to its end."""
    monkeypatch.setattr(missed, "PAUSE_SECONDS", 0)
    github.open_pull_request({"README.md": "words"}).close()
    github.fail("apps/list-webhook-deliveries")
    github.fail("apps/redeliver-webhook-delivery")
    app = App(github.app.id, github.app.private_key, github.url, watcher=lambda _: None)
    with closing(Database(f"sqlite:///{tmp_path}/queue.sqlite")) as database:
        asyncio.run(missed.ask_for_missed(app, database))
    assert count(github, "apps/redeliver-webhook-delivery", 202) == 1


def delivered_at_once(github, ask_again):
    """The fake delivers from the test's thread, which a quick next pass could outrun."""

    async def ask_and_wait(app, attempt):
        await ask_again(app, attempt)
        github.wait_until(
            lambda: any(a.redelivery and a.delivery.id == attempt.guid for a in github.attempts)
        )

    return ask_and_wait
