from tests.handlers.material import CLEAN, REVIEW
from tests.server.watching import reviewed
from waveport.github import deliveries
from waveport.server import missed


def count(github, operation, status):
    return sum((call.operation, call.status) == (operation, status) for call in github.calls)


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
    assert [delivery.event for delivery in again] == ["pull_request"] * 3 + ["issue_comment"]
    assert [check.name for check in github.repository.check_runs] == [REVIEW] * 3


def delivered_at_once(github, ask_again):
    """The fake delivers from the test's thread, which a quick next pass could outrun."""

    async def ask_and_wait(app, attempt):
        await ask_again(app, attempt)
        github.wait_until(
            lambda: any(a.redelivery and a.delivery.id == attempt.guid for a in github.attempts)
        )

    return ask_and_wait
