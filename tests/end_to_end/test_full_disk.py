"""A disk that is full for a moment holds up no pull request for good."""

import threading

import pytest

from tests.end_to_end.served import PATIENCE_SECONDS
from tests.handlers.material import CLEAN, NARROW_BALLOT, REVIEW

pytestmark = pytest.mark.slow


def test_a_job_that_ends_while_the_disk_is_full_lets_the_next_one_start(github, server):
    at_last_write, full = threading.Event(), threading.Event()
    github.before("checks/update", lambda: (at_last_write.set(), full.wait(PATIENCE_SECONDS)))
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
    server.wait_until(at_last_write.is_set)

    with server.full_disk():
        full.set()
        server.concluded(pr, REVIEW)
        with github.holding() as held:
            pr.push({"twice.cu": CLEAN})
            push = next(each for each in held if each.event == "pull_request")
            assert server.post(content=push.body, headers=push.headers).status_code == 503
            held.clear()
        server.wait_until(lambda: not server.answers("/readyz"))
    github.redeliver(push)

    assert server.concluded(pr, REVIEW).conclusion == "neutral"
    assert len(pr.threads) == len(pr.comments) == 1
    assert server.answers("/readyz")
