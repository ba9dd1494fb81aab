"""Reads JUnit XML as pytest, GoogleTest, CTest and Catch2 write it."""

from collections import Counter
from dataclasses import dataclass
from typing import BinaryIO, Literal
from xml.etree.ElementTree import Element, ParseError, iterparse

from waveport.results import MAX_FAILURES, TEXT_CHARACTERS, Failure, Tally

_Outcome = Literal["passed", "failed", "skipped"]
_SUITES = ("testsuites", "testsuite")
_FAULTS = ("failure", "error")


@dataclass(frozen=True)
class JunitReport:
    tests: Tally
    failures: tuple[Failure, ...]  # the first MAX_FAILURES


def read_junit(file: BinaryIO) -> JunitReport:
    """Counts the cases themselves, as the tools disagree on what a suite's totals mean.

    Raises `ValueError` with the cause.
    """
    counts: Counter[_Outcome] = Counter()
    failures: list[Failure] = []
    ancestors: list[Element] = []
    try:
        for event, element in iterparse(file, events=("start", "end")):
            if event == "start":
                if not ancestors and _tag(element) not in _SUITES:
                    raise ValueError(f"its root is <{_tag(element)[:40]}>, not a test suite")
                ancestors.append(element)
                continue
            ancestors.pop()
            # A suite that could not start, or crashed, has its fault outside any case.
            if _tag(element) in _FAULTS and ancestors and _tag(ancestors[-1]) in _SUITES:
                counts["failed"] += 1
                if len(failures) < MAX_FAILURES:
                    failures.append(
                        Failure(name=_name(ancestors[-1]), message=_fault_text(element))
                    )
            if _tag(element) == "testcase":
                outcome = _outcome(element)
                counts[outcome] += 1
                if outcome == "failed" and len(failures) < MAX_FAILURES:
                    failures.append(Failure(name=_name(element), message=_message(element)))
                del ancestors[-1][:]  # keeps memory flat, however many cases there are
    except (ParseError, LookupError) as error:  # LookupError: an unknown encoding
        raise ValueError(f"it is not well-formed XML ({error})") from None
    tests = Tally(passed=counts["passed"], failed=counts["failed"], skipped=counts["skipped"])
    return JunitReport(tests, tuple(failures))


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _children(case: Element, *tags: str) -> list[Element]:
    return [child for child in case if _tag(child) in tags]


def _outcome(case: Element) -> _Outcome:
    skips = _children(case, "skipped")
    if _children(case, "failure") and any(map(_is_expected_failure, skips)):
        return "skipped"
    if _children(case, *_FAULTS) or case.get("status") == "fail":
        return "failed"
    if case.get("status") == "notrun" and any(_is_ctest_fault(skip) for skip in skips):
        return "failed"
    if skips or case.get("status") in ("notrun", "disabled") or case.get("result") == "skipped":
        return "skipped"
    return "passed"


def _is_expected_failure(skip: Element) -> bool:
    """Catch2 writes a test that may fail, and did, with both. GoogleTest does so for a real one."""
    return "!mayfail" in skip.get("message", "") or "!shouldfail" in skip.get("message", "")


def _is_ctest_fault(skip: Element) -> bool:
    """CTest writes a test that it could not start as skipped, though it counts it as failed."""
    faults = ("Unable to find executable", "Required Files Missing", "Fixture dependency failed")
    return skip.get("message", "").startswith(faults)


def _name(case: Element) -> str:
    group, name = case.get("classname", ""), case.get("name", "unnamed")
    return name if group in ("", name) else f"{group}.{name}"


def _message(case: Element) -> str:
    faults = _children(case, *_FAULTS) or _children(case, "skipped")
    said = "\n".join(filter(None, map(_fault_text, faults)))
    if case.get("status") == "fail":  # CTest: the cause is in what the program printed
        printed = "".join(child.text or "" for child in _children(case, "system-out")).strip()
        said = f"{said}\n{printed[-TEXT_CHARACTERS // 2 :]}"
    return said.strip()


def _fault_text(fault: Element) -> str:
    message, body = fault.get("message", "").strip(), (fault.text or "").strip()
    if not message or body.startswith(message):
        return body
    if not body or message.splitlines()[0].removeprefix("AssertionError: ") in body:
        return message  # pytest: the body is a traceback that ends in the message
    return f"{message}\n{body[-TEXT_CHARACTERS // 2 :]}"
