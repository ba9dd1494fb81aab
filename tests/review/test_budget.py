"""A review's cost is bounded, and what it did not get to is never a pass."""

from dataclasses import replace
from itertools import count

import pytest

from tests.review.changes import NARROW_BALLOT, anchors, reviewed
from waveport.cpp import limits
from waveport.report.review.summary import review_check
from waveport.review import review
from waveport.rules.catalogue import RULES


@pytest.fixture
def costly(monkeypatch):
    """Each file whose name starts with `costly` uses the given seconds and bytes."""
    used = {"seconds": 0.0, "bytes": 0}
    ticks = count()
    monkeypatch.setattr(limits.time, "thread_time", lambda: used["seconds"] + next(ticks) * 1e-9)
    monkeypatch.setattr(limits, "_resident_bytes", lambda: used["bytes"])

    def costing(seconds, memory=0):
        def check(unit):
            if unit.file.path.startswith("costly"):
                used["seconds"] += seconds
                used["bytes"] += memory
                unit.deadline.check()
            return []

        monkeypatch.setitem(RULES, "wmma-api", replace(RULES["wmma-api"], check=check))

    return costing


def test_a_file_that_needs_too_much_memory_is_skipped_alone(costly):
    costly(1, limits.BYTES_PER_FILE + 1)
    result = reviewed({}, {"costly.cu": "", "k.cu": NARROW_BALLOT})
    assert [(s.path, "MiB of memory" in s.reason) for s in result.skipped] == [("costly.cu", True)]
    assert (anchors(result), result.is_unfinished) == ([("k.cu", 2)], False)


@pytest.mark.parametrize("cost", [(review.MAX_SECONDS / 30, 0), (1, review.MAX_BYTES // 20)])
def test_files_past_the_review_s_budget_are_named_and_earlier_findings_stand(costly, cost):
    costly(*cost)
    result = reviewed({}, {"a.cu": NARROW_BALLOT} | {f"costly{n:02}.cu": "" for n in range(40)})
    assert 20 < len(result.skipped) < 30
    assert all(each.reason.startswith("the review ") for each in result.skipped)
    assert (anchors(result), result.facts.kernels) == ([("a.cu", 2)], ("count",))
    assert result.is_unfinished
    assert review_check(result).conclusion == "neutral"
