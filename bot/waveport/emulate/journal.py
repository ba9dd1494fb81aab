"""Reads the emulator's log of one run, and gives each event to the test in which it happened."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from waveport.emulate.ctest import CTest
from waveport.emulate.outcome import ENDED_ABRUPTLY, Kernel, Lines, Test
from waveport.emulator.log import Event, EventKind, lines_of
from waveport.results import Status

_FAULTS = ("fault",)
_NOT_EMULATED = ("not-emulated",)
_WARNINGS = ("note", "race", "refused", "shift")
_FAILED_CASE = re.compile(r"^\[  FAILED  \] (\w\S*\.\S*\w)|^(?:FAIL|ERROR): (\w+) \(", re.MULTILINE)
_RANKS = (Status.SKIPPED, Status.PASSED, Status.ERROR, Status.FAILED)


@dataclass
class _Activity:
    """A test of pytest, or a program."""

    name: str = ""
    words: list[str] = field(default_factory=list)
    status: Status | None = None  # as its framework says
    code: int | None = None  # of a program that ended by itself
    message: str = ""
    said: dict[str, str] = field(default_factory=dict)  # by kind of event
    kernels: set[Kernel] = field(default_factory=set)
    lines: list[Event] = field(default_factory=list)

    def first(self, *kinds: str) -> str:
        return next((self.said[kind] for kind in kinds if kind in self.said), "")


class Journal:
    def __init__(self, log: Path, copy: Path) -> None:
        self._copy = f"{copy}/"
        self._tests: list[_Activity] = []
        self._programs: list[_Activity] = []
        self._running: dict[int, _Activity] = {}  # the tests of pytest, by their worker
        self._by_process: dict[int, _Activity] = {}
        self.kernels: set[Kernel] = set()
        self.said: dict[str, dict[str, None]] = {}  # by kind, in order
        self.orders: set[str] = set()  # to reverse, to see whether a race matters
        for event in read_events(log):
            self._take(event)

    def plain(self, text: str) -> str:
        """With paths as they are in the user's own tree."""
        return text.replace(self._copy, "")

    @property
    def has_pytest(self) -> bool:
        return bool(self._tests)

    @property
    def warnings(self) -> list[str]:
        return [text for kind in _WARNINGS for text in self.said.get(kind, ())]

    def first(self, *kinds: str) -> str:
        return next((text for kind in kinds for text in self.said.get(kind, ())), "")

    def build_error(self, output: str) -> str:
        """One line. A script hides the errors of its probes, so one in `output` goes first."""
        errors = [_first_error(text) for text in self.said.get("build-error", ())]
        return min(errors, key=lambda line: line not in output, default="")

    def _take(self, event: dict[str, Any]) -> None:
        if event["kind"] == "not-built":  # a function with a mistake, which was reached
            event["kind"] = "build-error"
        kind, pid, text = event["kind"], event["pid"], self.plain(event.get("text", ""))
        if kind == "test-start":
            self._running[pid] = _Activity(event["name"])
        elif kind == "test-end":
            test = self._running.pop(pid, None) or _Activity(event["name"] or "the session")
            test.status, test.message = Status(event["status"]), text
            self._tests.append(test)
        elif kind == "program-start":
            latest = next(reversed(self._running.values()), None)
            owner = self._running.get(event["parent"], latest)
            self._by_process[pid] = owner or _Activity(words=event["words"])
            if not owner:
                self._programs.append(self._by_process[pid])
        else:
            self._note(self._running.get(pid) or self._by_process.get(pid), event, text)

    def _note(self, owner: _Activity | None, event: dict[str, Any], text: str) -> None:
        owner, kind = owner or _Activity(), event["kind"]
        places = [self._normal(place) for place in event.get("places", ())]
        if kind == "program-end":
            owner.code = event["code"]
        elif kind == "kernel":
            path, _, line = (places[0] if places else ":0").rpartition(":")
            owner.kernels.add(kernel := Kernel(text, path, int(line)))
            self.kernels.add(kernel)
        elif kind.startswith("lines-"):
            owner.lines.append(Event(EventKind(kind), text))
        else:
            sentence = f"{places[0]}: {text}" if places else text
            owner.said.setdefault(kind, sentence)
            self.said.setdefault(kind, {})[sentence] = None
            self.orders.update(filter(None, event.get("order", "").split(",")))

    def _normal(self, place: str) -> str:
        return os.path.normpath(self.plain(place))

    def note_time_limit(self) -> None:
        """What was still running did not fail."""
        why = "It was still running at the time limit."
        for program in self._programs:
            if program.code is None:
                program.said["out-of-time"] = why
        for test in self._running.values():
            test.said["out-of-time"] = why
            self._tests.append(test)

    def tests(self, ctests: list[CTest], output: str, *, command_passed: bool) -> list[Test]:
        """Where a name comes twice, the worse result stands."""
        programs, activities = list(self._programs), list(self._tests)
        for each in ctests:
            own = next((one for one in programs if one.words == each.words), None) or _Activity()
            programs = [one for one in programs if one is not own]
            own.name, own.message = each.name, self.plain(each.output)
            own.status = Status.PASSED if each.passed else Status.FAILED
            activities.append(own)
        for program in programs:
            if program.kernels or program.first(*_FAULTS, *_NOT_EMULATED, "refused"):
                activities.append(self._judged(program, output, command_passed))
        worst: dict[str, Test] = {}
        for test in map(_concluded, activities):
            known = worst.setdefault(test.name, test)
            worst[test.name] = max(known, test, key=lambda one: _RANKS.index(one.status))
        return list(worst.values())

    def _judged(self, program: _Activity, output: str, command_passed: bool) -> _Activity:
        program.name = self.plain(shlex.join(program.words)) or "a program"
        crashed = program.code is None and not command_passed
        program.status = Status.FAILED if program.code or crashed else Status.PASSED
        if program.status is Status.FAILED:
            program.message = "It crashed." if crashed else f"It exited with status {program.code}."
            cases = dict.fromkeys(a or b for a, b in _FAILED_CASE.findall(output))
            if cases and sum(bool(each.code) for each in self._programs) == 1:
                program.message = f"These of its cases failed: {', '.join(cases)}."
        elif program.code is None:  # as in `./test | tee log`; it may also have called _exit(0)
            program.status, program.message = Status.ERROR, ENDED_ABRUPTLY
        return program


def _concluded(activity: _Activity) -> Test:
    """What the emulator said counts for more than how the test then ended."""
    status, message = activity.status or Status.PASSED, activity.message
    skipped = activity.first(*_NOT_EMULATED)
    if fault := activity.first(*_FAULTS):
        status, message = Status.FAILED, fault
    elif skipped and status is not Status.PASSED:
        status, message = Status.SKIPPED, skipped
    elif "out-of-time" in activity.said or (
        status is Status.FAILED and activity.first("build-error")
    ):
        status, message = Status.ERROR, activity.first("out-of-time") or message
    elif status is Status.FAILED and (refused := activity.first("refused")):
        message = f"{refused}\n{message}"
    return Test(
        activity.name,
        status,
        "" if status is Status.PASSED else message,
        tuple(sorted(activity.kernels)),
        not_emulated=status is Status.SKIPPED and (bool(skipped) or "not emulated: " in message),
        lines_run=_lines(activity, EventKind.LINES_RUN) if status is Status.FAILED else {},
        lines_not_run=_lines(activity, EventKind.LINES_NOT_RUN) if status is Status.FAILED else {},
    )


def _first_error(output: str) -> str:
    lines = output.strip().splitlines()
    return next((line for line in lines if re.search("error|undefined", line)), lines[0])


def _lines(activity: _Activity, kind: EventKind) -> Lines:
    lines: Lines = {}
    for path, line in lines_of(activity.lines, kind):
        lines.setdefault(os.path.normpath(path), set()).add(line)
    return lines


def read_events(log: Path) -> Iterator[dict[str, Any]]:
    """A line that a dying program left unfinished is passed over."""
    with log.open(encoding="utf-8", errors="replace") as file:
        for line in file:
            try:
                yield json.loads(line)
            except ValueError:
                continue
