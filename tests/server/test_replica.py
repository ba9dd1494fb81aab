"""Real processes on a real PostgreSQL."""

import contextlib
import signal
import threading

import pytest

from tests.end_to_end.served import PATIENCE_SECONDS, Served
from tests.handlers.material import (
    INLINE_PTX,
    MI300X,
    NARROW_BALLOT,
    REVIEW,
    redeliver,
    uploaded,
    with_runner,
)
from tests.postgres import postgres  # noqa: F401

pytestmark = pytest.mark.postgres


@pytest.fixture
def replica(github, postgres, tmp_path):  # noqa: F811
    """Starts one, which gets the deliveries from then on."""
    settings = {"WAVEPORT_DATABASE_URL": postgres.url, "WAVEPORT_TAKEOVER_SECONDS": "4"}
    with contextlib.ExitStack() as stack:

        def start(name):
            server = Served(github, tmp_path, name, **settings)
            stack.callback(lambda: print(server.log.read_text()))
            stack.callback(server.close)
            server.start()
            return server

        yield start


def test_a_silent_replicas_work_is_taken_over_and_it_stops_when_it_wakes(github, replica):
    repository, first = with_runner(github), replica("first")
    running = repository.open_pull_request({"k.cu": NARROW_BALLOT})
    first.concluded(running, REVIEW)
    run = first.dispatched(running)
    stalled, frozen = threading.Event(), threading.Event()
    github.before("checks/create", lambda: (stalled.set(), frozen.wait(PATIENCE_SECONDS)))
    cut_off = repository.open_pull_request({"scan.cu": NARROW_BALLOT}, fork=True)
    first.wait_until(stalled.is_set)
    github.connect(None)
    first.process.send_signal(signal.SIGSTOP)
    frozen.set()  # GitHub makes the check, and the replica never hears of it
    first.wait_until(lambda: cut_off.checks)

    second = replica("second")
    cut_off.push({"ptx.cu": INLINE_PTX})
    redeliver(github, "opened")
    run.finish(artifacts=uploaded(run))
    assert second.concluded(cut_off, REVIEW).conclusion == "neutral"
    assert second.concluded(running, MI300X).conclusion == "success"
    settled = {"waveport_queue_depth": 0, "waveport_gpu_runs": 0, "waveport_replicas": 1}
    second.wait_until(lambda: settled.items() <= second.metrics().items())

    writes = len(github.writes)
    first.process.send_signal(signal.SIGCONT)
    first.process.wait(PATIENCE_SECONDS)
    assert "taken for dead" in first.log.read_text()
    assert len(github.writes) == writes
    assert (len(cut_off.threads), len(cut_off.comments), repository.runs) == (2, 1, [run])
    assert {check.status for check in repository.check_runs} == {"completed"}


def test_without_its_database_a_replica_is_alive_but_not_ready(github, replica, postgres):  # noqa: F811
    server = replica("only")
    server.wait_until(lambda: server.answers("/readyz"))
    postgres.stop()
    server.wait_until(lambda: not server.answers("/readyz"))
    assert server.answers("/healthz")
    github.connect(server.post)
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT})
    assert github.deliveries[-1].status == 503

    postgres.start()
    server.wait_until(lambda: server.answers("/readyz"))
    redeliver(github, "opened")
    assert server.concluded(pr, REVIEW).conclusion == "neutral"
