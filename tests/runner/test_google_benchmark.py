from io import BytesIO
from pathlib import Path

import pytest

from waveport.results import Failure
from waveport.runner.google_benchmark import read_benchmarks

REPORT = (Path(__file__).parent / "reports/benchmark.json").read_bytes()


def read(content):
    return read_benchmarks(BytesIO(content))


def one_row(fields):
    return b'{"benchmarks": [{"name": "b", %s}]}' % fields


def test_each_benchmark_gives_its_median_in_seconds():
    figures = [
        (b.name.split("/iter")[0], b.seconds, b.samples, b.bytes_per_second, b.items_per_second)
        for b in read(REPORT).benchmarks
    ]
    assert figures == [
        ("copy/8", 250e-6, 1, 4e12, None),
        ("copy/16", 250e-6, 1, 4e12, None),
        ("rep", 4e-3, 3, None, 250_000),  # repetitions of 1, 4 and 9 ms
        ("agg", 4.0, 3, None, None),  # aggregates only
    ]


def test_an_error_is_a_failure_and_no_figure():
    assert read(REPORT).failures == (Failure(name="bad", message="hipErrorOutOfMemory"),)


def test_an_infinite_rate_is_left_out():
    [figure] = read(one_row(b'"real_time": 0, "bytes_per_second": Infinity')).benchmarks
    assert (figure.seconds, figure.bytes_per_second) == (0, None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (REPORT[:500], "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", 'no "benchmarks" list'),
        (b'{"benchmarks": [3]}', "benchmark 1"),
        (one_row(b'"cpu_time": 1'), "benchmark 1 real_time"),
        (one_row(b'"real_time": NaN'), "benchmark 1 real_time"),
        (one_row(b'"real_time": -1'), "benchmark 1 real_time"),
        (one_row(b'"real_time": 1, "time_unit": "min"'), "benchmark 1 time_unit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_report_is_refused(content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)
