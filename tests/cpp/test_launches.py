"""A kernel is read with the arguments that it is launched with, from wherever they come."""

import pytest

from tests.rules.scanning import rules_in

KERNEL = """template <int L> __global__ void k(const float* x, float* y) {
  float v = x[threadIdx.x];
  for (int d = L / 2; d > 0; d /= 2) v += __shfl_down(v, d);
  if (threadIdx.x % warpSize == 0) atomicAdd(y, v);
}
"""
LAUNCHER = KERNEL + "template <int L> void go(float* x) { k<L><<<1, 256>>>(x, x); }\n"
WAYS = {
    "a header's kernel": (KERNEL, "void run(float* x) { k<WIDTH><<<1, 256>>>(x, x); }"),
    "a header's launcher": (LAUNCHER, "void run(float* x) { go<WIDTH>(x); }"),
    "an instantiated launcher": ("", LAUNCHER + "template void go<WIDTH>(float*);"),
    "a macro that instantiates": (
        "#define FOR(L) template __global__ void k<L>(const float*, float*);",
        KERNEL + "FOR(WIDTH)",
    ),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("width", "rules"), [("32", ["reduction-skips-lanes"]), ("64", [])])
def test_the_width_reaches_the_kernel(way, width, rules):
    header, source = WAYS[way]
    source = '#include "k.cuh"\n' + source.replace("WIDTH", width)
    assert rules_in({"k.cuh": header, "m.hip": source}) == rules


def test_a_launcher_for_each_width_may_be_chosen_by_its_callers():
    both = "template void go<32>(float*);\ntemplate void go<64>(float*);"
    assert rules_in({"m.hip": LAUNCHER + both}) == []
