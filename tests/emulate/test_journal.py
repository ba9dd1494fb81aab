import json

import pytest

from waveport.emulate.journal import Journal
from waveport.results import Status


@pytest.mark.parametrize(
    ("ending", "command_passed", "status"),
    [
        ({"kind": "program-end", "code": 0}, True, Status.PASSED),
        ({"kind": "not-emulated", "text": "matrix cores"}, True, Status.SKIPPED),
        ({"kind": "not-emulated", "text": "matrix cores"}, False, Status.SKIPPED),
        ({"kind": "not-built", "text": "a mistake"}, True, Status.ERROR),
        ({"kind": "fault", "text": "an overrun"}, True, Status.FAILED),
        ({"kind": "note"}, True, Status.ERROR),
        ({"kind": "note"}, False, Status.FAILED),
    ],
)
def test_only_a_program_that_exits_with_0_passes(tmp_path, ending, command_passed, status):
    events = [
        {"kind": "program-start", "parent": 1, "words": ["./t"]},
        {"kind": "kernel", "text": "k", "places": ["k.cu:1"]},
        ending,
    ]
    log = tmp_path / "log"
    log.write_text("".join(json.dumps({"pid": 2, **event}) + "\n" for event in events))
    (test,) = Journal(log, tmp_path).tests([], "", command_passed=command_passed)
    assert test.status is status
