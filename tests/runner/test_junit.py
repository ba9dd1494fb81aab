"""The files under reports/ were written by GoogleTest, CTest and Google Benchmark."""

import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waveport.results import MAX_FAILURES, Failure, Tally
from waveport.runner.junit import read_junit

GTEST = (Path(__file__).parent / "reports/gtest.xml").read_bytes()
CTEST = (Path(__file__).parent / "reports/ctest.xml").read_bytes()

PYTEST_SUITE = """
import pytest
@pytest.fixture
def gpu(): raise RuntimeError("no device")
def test_good(): pass
def test_wrong(): assert 32 == 64
def test_broken(gpu): pass
@pytest.mark.skip
def test_off(): pass
"""


def read(content):
    return read_junit(BytesIO(content))


def test_pytest(tmp_path):
    (tmp_path / "test_k.py").write_text(PYTEST_SUITE)
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "--junitxml=out.xml"]
    subprocess.run(command, cwd=tmp_path, capture_output=True)

    report = read((tmp_path / "out.xml").read_bytes())
    assert report.tests == Tally(passed=1, failed=2, skipped=1)
    assert report.failures[0] == Failure(name="test_k.test_wrong", message="assert 32 == 64")
    assert "RuntimeError: no device" in report.failures[1].message


def test_googletest_counts_a_case_with_two_failures_once():
    report = read(GTEST)
    assert report.tests == Tally(passed=1, failed=1, skipped=2)
    [failure] = report.failures
    assert failure.name == "Softmax.Wide"
    assert failure.message.count("Which is: 32") == failure.message.count("Actual: false") == 1


def test_ctest_fails_a_test_that_was_never_built():
    report = read(CTEST)
    assert report.tests == Tally(passed=1, failed=2, skipped=2)
    assert report.failures == (
        Failure(name="wrong", message="33 of 33 differ"),
        Failure(name="unbuilt", message="Unable to find executable"),
    )


def test_totals_are_not_believed():
    assert read(b'<testsuite tests="9" failures="0"/>').tests == Tally()


@pytest.mark.parametrize("saved", [GTEST.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + GTEST])
def test_line_ends_and_a_byte_order_mark_change_nothing(saved):
    assert read(saved) == read(GTEST)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not well-formed"),
        (GTEST[:400], "not well-formed"),
        (b'<?xml version="1.0" encoding="klingon"?><testsuite/>', "not well-formed"),
        (b"<html/>", "its root is <html>"),
    ],
)
def test_what_is_no_report_is_refused(content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


CASES = {
    "passed": "<testcase name='t'/>",
    "failed": "<testcase name='t'><error>x</error></testcase>",
    "skipped": "<testcase name='t'><skipped/></testcase>",
}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(list(CASES)), st.integers(0, 900), st.integers(0, 3))))
def test_every_case_is_counted_at_any_depth(groups):
    suites = "".join(
        "<testsuite>" * depth + CASES[outcome] * count + "</testsuite>" * depth
        for outcome, count, depth in groups
    )
    report = read(f"<testsuites>{suites}</testsuites>".encode())

    counts = {name: sum(n for outcome, n, _ in groups if outcome == name) for name in CASES}
    assert report.tests == Tally(**counts)
    assert len(report.failures) == min(counts["failed"], MAX_FAILURES)


@pytest.mark.parametrize("tag", ["error", "failure"])
def test_a_fault_directly_under_a_suite_is_a_failure(tag):
    cases = f'<testcase name="a"/><{tag} message="it crashed"/><testcase name="b"/>'

    report = read(f'<testsuites><testsuite name="gpu">{cases}</testsuite></testsuites>'.encode())

    assert report.tests == Tally(passed=2, failed=1)
    assert report.failures == (Failure(name="gpu", message="it crashed"),)


@pytest.mark.parametrize(
    ("message", "tests"),
    [("TEST_CASE tagged with !mayfail", Tally(skipped=1)), ("k.cc:7", Tally(failed=1))],
)
def test_a_failure_beside_a_skip_counts_unless_catch2_expected_it(message, tests):
    case = (
        f'<testcase name="a"><skipped message="{message}"/><failure message="1 == 2"/></testcase>'
    )

    assert read(f"<testsuite>{case}</testsuite>".encode()).tests == tests
