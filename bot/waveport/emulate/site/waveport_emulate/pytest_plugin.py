"""Runs pytest's tests in a forked worker, so that whatever ends the process ends one test alone.

The worker goes through the tests as pytest would, fixtures and all, and sends its reports back.
When it dies, its test gets the reason from the emulator's log, and the next test a new worker.
"""

from __future__ import annotations

import json
import os
import random
import re
import signal
import sys
import traceback
import zlib
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, NoReturn

import pytest
from _pytest.runner import runtestprotocol

from . import device
from .run import NOT_EMULATED_STATUS, SETTINGS, log

_NO_CPU_KERNEL = re.compile(
    r"'(aten::[\w.]+)' with arguments from the '\w*CUDA' backend"
    r"|(?:not implemented for|support tensors of type).*(aten::\w+) ran on the CPU",
    re.DOTALL,
)


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Supervisor(), "waveport-supervisor")


class _Supervisor:
    def __init__(self) -> None:
        self.worker: _Worker | None = None
        self.positions: dict[pytest.Item, int] = {}

    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> Any:
        if self.worker and not self.worker.pid:  # this is the worker
            runtestprotocol(item, nextitem=nextitem)
            return True
        if item not in self.positions:
            self.positions = {each: index for index, each in enumerate(item.session.items)}
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        if self.worker is None:
            self.worker = _Worker()
            self.worker.start(item.session)
        worker, self.worker = self.worker, None
        since = Path(SETTINGS["log"]).stat().st_size
        log("test-start", name=item.nodeid, pid=worker.pid)
        try:
            reports = worker.run(item, self.positions[item], nextitem and self.positions[nextitem])
        except BaseException:
            worker.end()
            raise
        if worker.status is None:
            self.worker = worker
        else:
            reports += _last_reports(item, reports, worker, since)
        _log_outcome(item, reports, worker.pid)
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def pytest_sessionfinish(self) -> None:
        if self.worker:
            self.worker.end()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            _log_outcome(report, [report], os.getpid())


class _Worker:
    def __init__(self) -> None:
        self.pid = 0
        self.status: int | None = None  # negative: killed by that signal

    def start(self, session: pytest.Session) -> None:
        self.channel, theirs = Pipe()
        sys.stdout.flush()
        self.pid = os.fork()
        if not self.pid:
            self.channel.close()
            self.channel, self.config = theirs, session.config
            self._serve(session)
        theirs.close()

    def run(self, item: pytest.Item, position: int, following: object) -> list[Any]:
        reports: list[Any] = []
        self.channel.send((position, following))
        try:
            while data := self.channel.recv():
                hook = item.config.hook.pytest_report_from_serializable
                reports.append(hook(config=item.config, data=data))
        except (EOFError, OSError):
            self.status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return reports

    def end(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)

    def _serve(self, session: pytest.Session) -> NoReturn:
        try:
            plugins = self.config.pluginmanager
            for each in plugins.get_plugins():
                if type(each).__name__ in ("TerminalReporter", "WorkerInteractor", "LogXML"):
                    plugins.unregister(each)
            plugins.register(self)
            while True:
                position, following = self.channel.recv()
                item = session.items[position]
                _seed(item.nodeid)
                device.begin_test()
                signal.setitimer(signal.ITIMER_PROF, SETTINGS["test_seconds"])
                nextitem = None if following is None else session.items[following]
                item.ihook.pytest_runtest_protocol(item=item, nextitem=nextitem)
                sys.stdout.flush()
                self.channel.send(None)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def pytest_runtest_logreport(self, report: Any) -> None:
        crash = getattr(report.longrepr, "reprcrash", None)
        if report.failed and crash:
            self._skip_if_only_a_gpu_has_it(report, crash.message)
        if report.failed:
            device.log_lines()
        hook = self.config.hook.pytest_report_to_serializable
        self.channel.send(hook(config=self.config, report=report))

    def _skip_if_only_a_gpu_has_it(self, report: Any, message: str) -> None:
        if found := _NO_CPU_KERNEL.search(message):
            reason = f"{found[1] or found[2]} has no CPU kernel for these tensors"
            log("not-emulated", text=reason)
            report.outcome = "skipped"
            report.longrepr = (report.location[0], report.location[1] or 0, reason)


def _seed(name: str) -> None:
    """A test that seeds nothing gets the same inputs at both widths, whatever ran before it."""
    number = zlib.crc32(name.encode(errors="replace"))
    random.seed(number)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(number)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(number)


def _last_reports(item: pytest.Item, sent: list[Any], worker: _Worker, since: int) -> list[Any]:
    """Those that a worker which died did not send."""
    with Path(SETTINGS["log"]).open("rb") as file:
        file.seek(since)
        events = [json.loads(line) for line in file if line.endswith(b"\n")]
    kinds = ("fault", "not-emulated", "not-built")
    said = [each["text"] for each in events if each["pid"] == worker.pid and each["kind"] in kinds]
    status = worker.status or 0
    outcome: Any = "failed"
    why: Any
    if status == NOT_EMULATED_STATUS and said:
        outcome, why = "skipped", (*item.location[:2], f"not emulated: {said[-1]}")
    elif status == -signal.SIGPROF:
        why = f"It was stopped after {SETTINGS['test_seconds']:g} s of CPU time."
        log("out-of-time", text=why, pid=worker.pid)
    elif said and status > 0:
        why = f"Fault in the emulator: {said[-1]}"
    elif status < 0:
        why = f"Its process was killed by signal {-status} ({signal.strsignal(-status)})."
    else:
        why = f"Its process ended with status {status}."

    def report(when: Any, outcome: Any, why: Any) -> pytest.TestReport:
        keywords: Any = dict.fromkeys(item.keywords, 1)
        return pytest.TestReport(item.nodeid, item.location, keywords, outcome, why, when)

    if any(each.when == "call" for each in sent):
        return [report("teardown", outcome, why)]
    return [report("call", outcome, why), report("teardown", "passed", None)]


def _log_outcome(node: Any, reports: list[Any], pid: int) -> None:
    worst = [each for each in reports if each.failed] or [each for each in reports if each.skipped]
    status, why = (worst[0].outcome, worst[0].longrepr) if worst else ("passed", "")
    if isinstance(why, tuple):
        why = why[2]
    message = getattr(getattr(why, "reprcrash", None), "message", None) or str(why)[-2000:]
    log("test-end", name=node.nodeid, status=status, text=message[:2000], pid=pid)
