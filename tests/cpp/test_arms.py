"""Each arm of an `#if` that cannot be decided is read, and what it holds is a note."""

from tests.rules.scanning import scan_of
from waveport.findings import Severity

NARROW = "v = __shfl_sync(0xffffffffu, v, 0);"


def noted_lines(*lines):
    found = scan_of("\n".join(["__device__ void f(int& v) {", *lines, "}"])).findings
    masks = [each for each in found if each.rule == "sync-mask-32bit"]
    assert all(each.severity is Severity.NOTE for each in masks)
    return sorted(each.at.line for each in masks)


def test_every_arm_is_read_and_those_inside_it():
    lines = ["#if A", "#if B", NARROW, "#else", NARROW, "#endif", "#elif C", NARROW]
    assert noted_lines(*lines, "#else", "v = 0;", "#endif") == [4, 6, 9]


def test_an_arm_that_is_ruled_out_is_not_read():
    assert noted_lines("#if 0", NARROW, "#elif A", "v = 1;", "#else", "v = 0;", "#endif") == []


def test_a_long_chain_is_read_only_up_to_the_bound():
    chain = [line for n in range(50) for line in (f"#elif OPTION_{n}", NARROW)]
    assert len(noted_lines("#if 0", *chain, "#endif")) == 4
