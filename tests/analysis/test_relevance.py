"""Code that only builds on a framework is not interpreted, and loses no finding by that."""

import pytest

from tests.rules.scanning import rules_in
from waveport.analysis import tracing

FRAMEWORK = """
#define PORTABLE __host__ __device__
__device__ unsigned long long voters(bool p) { return __ballot(p); }
__device__ int total(int v) { return __popcll(voters(v)); }
"""


def using(code):
    return {"framework.h": FRAMEWORK, "user.cpp": f'#include "framework.h"\n{code}\n'}


@pytest.mark.parametrize("vote", ["voters(v)", "__ballot(v)"])
def test_a_caller_that_takes_lanes_straight_from_it_is_judged(vote):
    code = f"PORTABLE int f(int v) {{ unsigned m = {vote}; return __popc(m); }}"
    assert rules_in(using(code)) == ["lane-mask-truncated"]


def test_a_caller_that_is_further_off_is_not_interpreted(monkeypatch):
    traced, trace = set(), tracing.trace_function
    monkeypatch.setattr(
        tracing, "trace_function", lambda p, f, *rest: traced.add(f.name) or trace(p, f, *rest)
    )
    assert rules_in(using("PORTABLE int f(int v) { return total(v); }")) == []
    assert traced == {"voters", "total"}
