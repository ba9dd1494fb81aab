from collections import Counter

import pytest

from tests.corpus import CHECKOUT
from tests.end_to_end.served import read_metrics
from tests.handlers.material import INLINE_PTX, NARROW_BALLOT, WIDE_BALLOT
from tests.server.watching import idle
from waveport.llm import Model
from waveport.server import jobs, metrics


@pytest.mark.slow
def test_a_pull_requests_life_shows_in_the_metrics(github, serving, monkeypatch):
    with serving() as client:
        before = read_metrics(client)
        github.fail("checks/update")  # a second try counts nothing twice
        pr = github.open_pull_request({"scan.cu": NARROW_BALLOT, "ptx.cu": INLINE_PTX})
        github.wait_until(idle)
        pr.push({"scan.cu": WIDE_BALLOT})
        pr.reply(next(t for t in pr.threads if t.path == "ptx.cu"), "/port ignore on purpose")
        github.wait_until(idle)
        calls = sum(call.status == 200 and call.path != "/app" for call in github.calls)
        after = read_metrics(client)

        monkeypatch.setattr(jobs, "RETRY_SECONDS", (300,))
        github.fail("checks/create")
        github.open_pull_request({"README.md": "words"}).mark_ready()
        assert read_metrics(client)["waveport_queue_depth"] == 2

    rise = Counter(after) - Counter(before)
    assert {key[1:]: count for key, count in rise.items() if "findings" in key[0]} == {
        ("posted", "lane-mask-truncated"): 1,
        ("posted", "inline-ptx"): 1,
        ("fixed", "lane-mask-truncated"): 1,
        ("dismissed", "inline-ptx"): 1,
    }
    assert rise["waveport_review_seconds_count"] == rise["waveport_deliveries_total", "accepted"]
    assert rise["waveport_github_calls_total", "200"] == calls
    assert 4900 < after["waveport_github_remaining", "7001", "core"] < 5000
    assert (after["waveport_queue_depth"], after["waveport_replicas"]) == (0, 1)


def test_the_models_tokens_are_counted(serving):
    with serving() as client:
        before = read_metrics(client)
        metrics.metered(Model("any")).on_tokens("input", 120)
        rise = Counter(read_metrics(client)) - Counter(before)
    assert rise["waveport_llm_tokens_total", "input"] == 120


def test_every_metric_is_in_the_manual():
    manual = (CHECKOUT / "docs" / "app.md").read_text()
    described = (each.describe() for each in vars(metrics).values() if hasattr(each, "_name"))
    names = [family.name.removeprefix("waveport_") for (family,) in described]
    assert names
    assert [name for name in names if f"`{name}" not in manual] == []
