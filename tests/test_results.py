import json

import pytest
from hypothesis import given, settings

from tests.runner.results import PASSED, on_mi300x, results
from waveport.results import (
    MAX_ENTRIES,
    MAX_RESULT_BYTES,
    Benchmark,
    Entry,
    InvalidResultError,
    parse_result,
)

GOOD = json.loads(on_mi300x(PASSED, job="job", sha="sha").to_json())
ENTRY = GOOD["checks"][0]


def parse(document):
    content = document if isinstance(document, bytes) else json.dumps(document).encode()
    return parse_result(content, job="job", sha="sha")


@settings(derandomize=True, max_examples=50, deadline=None)
@given(results())
def test_what_is_written_is_read_back(result):
    assert parse(result.to_json().encode()) == result


def test_a_newer_runner_may_add_keys_and_kinds():
    newer = GOOD | {"build": {}, "checks": [ENTRY | {"kind": "build", "widths": [32, 64]}]}
    assert parse(newer).checks[0].status == "passed"


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        (b" " * (MAX_RESULT_BYTES + 1), "larger than 8 MiB"),
        (b"\xff", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        ([], "not of version 1"),
        (GOOD | {"version": 2}, "not of version 1"),
        (GOOD | {"sha": "other"}, "another job or commit"),
        (GOOD | {"job": None}, "another job or commit"),
        (GOOD | {"backend": "tpu"}, "malformed at backend"),
        (GOOD | {"checks": [ENTRY | {"status": "great"}]}, "malformed at checks.0.status"),
        (GOOD | {"checks": [ENTRY | {"seconds": float("nan")}]}, "malformed at checks.0.seconds"),
        (GOOD | {"checks": [ENTRY] * (MAX_ENTRIES + 1)}, "malformed at checks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_result_is_refused_with_the_reason(document, reason):
    with pytest.raises(InvalidResultError, match=reason):
        parse(document)


def test_the_largest_result_still_fits_and_keeps_its_statuses():
    long = "\0" * 9000  # six bytes each in JSON
    figures = (Benchmark(name=long, seconds=1),) * 20
    entry = Entry(
        name=long, kind=long, status="failed", reason=long, output=long, benchmarks=figures
    )
    result = on_mi300x(*[entry] * MAX_ENTRIES, job="job", sha="sha", error=long)

    kept = parse(result.to_json().encode()).checks
    assert [(e.status, len(e.benchmarks) + e.benchmarks_left_out) for e in kept] == [
        ("failed", 20)
    ] * MAX_ENTRIES
