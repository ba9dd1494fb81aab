"""What the server has acknowledged survives kill -9, an upgrade of its code, and SIGTERM."""

import json
import shutil
import threading

import pytest

from tests.corpus import CHECKOUT
from tests.end_to_end.projects import GPU, REVIEW, example_pull_request
from tests.end_to_end.served import PATIENCE_SECONDS

pytestmark = pytest.mark.slow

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


def next_release(folder):
    """A copy of the package in which the workflows' code and the stored records have changed."""
    package = shutil.copytree(CHECKOUT / "bot" / "waveport", folder / "waveport")
    for path, line, added in [
        ("server/jobs.py", "    await unrecorded(_run(", "    log.info('next release')\n"),
        ("server/gpu_runs.py", "    while True:\n", "    log.info('next release')\n"),
        ("handlers/events.py", "    sender: str =", "    new_field: int = 0\n"),
        ("handlers/gpu/run.py", "    done: bool =", "    new_field: int = 0\n"),
    ]:
        source = (package / path).read_text()
        assert source.count(line) == 1
        (package / path).write_text(source.replace(line, added + line))
    return {"PYTHONPATH": str(folder)}


def test_unfinished_jobs_finish_after_a_kill_and_an_upgrade(github, server, gpu_tools, tmp_path):
    waiting_for_runner = example_pull_request(github)
    run = server.dispatched(waiting_for_runner)
    server.concluded(waiting_for_runner, REVIEW)
    run.start()
    server.wait_until(lambda: waiting_for_runner.checks[GPU].status == "in_progress")
    stranded = strand_jobs(github, server)
    assert stranded[-1].threads == []

    server.settings = next_release(tmp_path / "next")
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
    assert "next release" in server.log.read_text()


def test_on_sigterm_the_work_at_hand_is_finished_first(github, server):
    stalled, stopping = threading.Event(), threading.Event()
    github.before("pulls/list-files", lambda: (stalled.set(), stopping.wait(PATIENCE_SECONDS)))
    pr = github.open_pull_request({"README.md": "words"})
    server.wait_until(stalled.is_set)
    github.connect(None)
    server.process.terminate()
    server.wait_until(lambda: "Waiting for application shutdown" in server.log.read_text())
    assert not server.answers("/readyz")

    stopping.set()
    server.process.wait(PATIENCE_SECONDS)
    assert pr.checks[REVIEW].conclusion == "success"
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    # On a busy machine DBOS may warn that it had not yet recorded the job's end.
    unrecorded = "Asyncio task cancelled for workflow"
    assert {line["level"] for line in lines if not line["message"].startswith(unrecorded)} == {
        "info"
    }
