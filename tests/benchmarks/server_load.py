"""What the server's benchmarks share: a webhook sender that times its answers, and readings."""

import contextlib
import http.client
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil

GITHUB_PATIENCE_SECONDS = 10
SENDERS = 8


def _post(address, content, headers):
    """The status, or 0 without an answer, and the seconds that it took."""
    began = time.monotonic()
    connection = http.client.HTTPConnection(address, timeout=GITHUB_PATIENCE_SECONDS)
    try:
        with contextlib.closing(connection):
            connection.request("POST", "/webhook", content, headers)
            return connection.getresponse().status, time.monotonic() - began
    except TimeoutError:
        return 0, GITHUB_PATIENCE_SECONDS
    except (OSError, http.client.HTTPException):  # killed meanwhile
        return 0, None


class Sender(contextlib.AbstractContextManager):
    """Sends from processes of its own, so the fake's work is not timed. Make it before the fake."""

    def __init__(self):
        self.seconds = []
        self._processes = ProcessPoolExecutor(SENDERS, multiprocessing.get_context("fork"))
        self._processes.submit(int).result()
        self._threads = ThreadPoolExecutor(SENDERS)
        self._unanswered = []

    def __exit__(self, *_):
        self._threads.shutdown(cancel_futures=True)
        self._processes.shutdown()

    @property
    def is_busy(self):
        for sent in [each for each in self._unanswered if each.done()]:
            self._unanswered.remove(sent)
            sent.result()
        return bool(self._unanswered)

    def send(self, server, delivery):
        """As on GitHub, a delivery that finds the server down is logged and not sent again."""
        sent = self._threads.submit(server.github.deliver, delivery, partial(self._timed, server))
        self._unanswered.append(sent)
        return sent

    def _timed(self, server, content, headers):
        status, seconds = 0, None
        if server.is_up:
            address = server.url.removeprefix("http://")
            status, seconds = self._processes.submit(_post, address, content, headers).result()
        if seconds is not None:
            self.seconds.append(seconds)
        return SimpleNamespace(status_code=status)


def percentile(values, rank):
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def megabytes(server):
    return psutil.Process(server.process.pid).memory_info().rss / 1e6


def peak_megabytes(server):
    with Path(f"/proc/{server.process.pid}/status").open() as status:
        return next(int(line.split()[1]) for line in status if "VmHWM" in line) * 1024 / 1e6


def cpu_seconds(server):
    times = psutil.Process(server.process.pid).cpu_times()
    return times.user + times.system


def is_idle(server):
    metrics = server.metrics()
    return not metrics["waveport_queue_depth"] and not metrics["waveport_gpu_runs"]


def machine():
    return f"{os.cpu_count()} cores, load average {os.getloadavg()[1]:.1f}"
