"""What the server has acknowledged survives kill -9."""

import threading

from tests.end_to_end.projects import GPU, REVIEW, example_pull_request
from tests.end_to_end.served import PATIENCE_SECONDS

# Each call stalls one job. GitHub serves it after the kill, so the server never hears of its write.
DISPATCH = "actions/create-workflow-dispatch"
STALLED_CALLS = [DISPATCH, "issues/create-comment", "pulls/create-review", "pulls/list-files"]


def strand_jobs(github, server):
    """Kill the server in the middle of a job for each of the pull requests returned."""
    stalled, killed, pull_requests = [], threading.Event(), []

    def stall():
        stalled.append(True)
        killed.wait(PATIENCE_SECONDS)

    for operation in STALLED_CALLS:
        github.before(operation, stall)
        pull_requests.append(example_pull_request(github))
        server.wait_until(lambda: len(stalled) == len(pull_requests))
        if operation == DISPATCH:  # its review goes on, and must not meet the next stall
            server.concluded(pull_requests[-1], REVIEW)
    server.kill()
    killed.set()
    return pull_requests


def test_unfinished_jobs_finish_after_a_kill_and_nothing_is_doubled(github, server, gpu_tools):
    waiting_for_runner = example_pull_request(github)
    run = server.dispatched(waiting_for_runner)
    server.concluded(waiting_for_runner, REVIEW)
    run.start()
    server.wait_until(lambda: waiting_for_runner.checks[GPU].status == "in_progress")
    stranded = strand_jobs(github, server)
    assert stranded[-1].threads == []

    server.start()
    run.execute(path=[gpu_tools])
    assert "every second row is zero" in server.concluded(waiting_for_runner, GPU).summary
    for pr in stranded:
        assert server.concluded(pr, REVIEW).conclusion == "neutral"
        server.dispatched(pr).cancel()
        assert server.concluded(pr, GPU).conclusion == "cancelled"

    everyone = [waiting_for_runner, *stranded]
    for pr in everyone:
        assert (len(pr.reviews), len(pr.threads), len(pr.comments)) == (1, 1, 1)
    assert len(github.runs) == len(everyone)
    assert len(github.repository.check_runs) == 2 * len(everyone)
