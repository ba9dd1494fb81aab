import pytest

from tests.rules.labelled import CASES, labels, policy, sources
from tests.rules.scanning import claims


def lines(*locations):
    return {(at.path, line) for at in locations for line in range(at.line, at.end_line + 1)}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_labelled_case_gets_its_findings_and_no_others(case):
    labelled, expected = labels(case)
    found = claims(sources(case), **policy(case))

    missed = [
        rule
        for (rule, _), places in expected.items()
        if not any(f.rule == rule and places & lines(f.at, *f.related) for f in found)
    ]
    assert missed == []
    assert [(f.rule, f.at.line) for f in found if not lines(f.at) & labelled] == []
