from pathlib import Path

import pytest

from tests.rules.scanning import claims, rules_in

_, *FORMS = Path(__file__).with_name("forms.txt").read_text().split("\n== ")


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.partition("\n")[0])
def test_a_form_gets_exactly_its_rules(form):
    heading, _, source = form.partition("\n")
    suffix, *expected = heading.removesuffix(" quiet").split()
    assert sorted(set(rules_in({f"kernel.{suffix}": source + "\n"}))) == expected, source


def test_a_helper_that_cuts_a_ballot_is_one_finding_with_its_callers():
    caller = (
        '#include "wave.h"\n__global__ void k(int* n) { unsigned m = vote(*n); *n = __ffs(m); }'
    )
    helper = "__device__ inline unsigned vote(bool p) { return __ballot(p); }"

    (finding,) = claims({"a.cu": caller, "b.cu": caller, "wave.h": helper})

    assert finding.at.path == "wave.h"
    assert {at.path for at in finding.repeats} == {"a.cu", "b.cu"}


def test_a_grids_cap_is_reported_where_it_is_defined():
    launch = '#include "cap.h"\nvoid run(long n) { k<<<std::min(n, kMost), 256>>>(); }'
    header = "__global__ void k();\nconstexpr long kMost = INT_MAX;"

    (finding,) = claims({"a.cu": launch, "b.cu": launch, "cap.h": header})

    assert (finding.at.path, finding.at.line) == ("cap.h", 2)
