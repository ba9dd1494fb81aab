"""Whatever cannot be analysed is skipped by name, and the other files are still scanned."""

import pytest

from tests.rules.scanning import scan_of
from waveport import scan as engine
from waveport.cpp.limits import Deadline
from waveport.trees.tree import MAX_FILE_BYTES

PTX = '__device__ void wait() { asm volatile("bar.sync 0;"); }\n'
DOUBLING = "#define M0(x) __shfl(x, 0)\n" + "".join(
    f"#define M{n + 1}(x) M{n}(x) + M{n}(x)\n" for n in range(40)
)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"\x7fELF\0\0\0", "binary"),
        (PTX.encode("utf-16"), "UTF-16"),
        (b"int a;\rint b;\r", "bare CR"),
        (b"\n" * (MAX_FILE_BYTES + 1), "larger than the limit"),
        ("int x = " + "1+" * 60_000 + "1;", "line longer than the limit"),
        (DOUBLING + "__device__ int f(int v) { return M40(v); }", "macros expand past"),
        (DOUBLING + "#if M40(1)\n#endif\n", "macros expand past"),
        ("__device__ int f() { return " + "(" * 9_000 + "warpSize" + ")" * 9_000 + "; }", "nested"),
        ("#if 1\n" * 9_000 + "#endif\n" * 9_000, "nested"),
        ('#include "bad.cu"\n', "include cycle"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_past_a_limit_is_skipped_with_the_reason(content, reason):
    result = scan_of({"bad.cu": content, "good.cu": PTX})

    (skipped,) = result.skipped
    assert skipped.path == "bad.cu"
    assert reason in skipped.reason
    assert [finding.at.path for finding in result.findings] == ["good.cu"]


def test_a_file_past_its_deadline_is_skipped(monkeypatch):
    monkeypatch.setattr(engine, "Deadline", lambda: Deadline(seconds=0))
    (skipped,) = scan_of("__device__ void f() {\n" + "x = __shfl(x, 0);\n" * 3_000 + "}").skipped
    assert "took longer" in skipped.reason


def test_guarded_headers_may_include_each_other():
    files = {"a.cuh": '#pragma once\n#include "b.cuh"\n' + PTX, "b.cuh": '#include "a.cuh"\n'}
    result = scan_of(files)
    assert not result.skipped
    assert [finding.rule for finding in result.findings] == ["inline-ptx"]


def test_a_header_that_cannot_be_read_does_not_stop_its_includer():
    result = scan_of({"k.cu": '#include "blob.h"\n' + PTX, "blob.h": b"\0"})
    assert [finding.at.path for finding in result.findings] == ["k.cu"]


def test_macros_that_grow_a_small_file_are_refused_however_many_functions_share_the_growth():
    kernels = "".join(f"__device__ int f{n}(int v) {{ return M9(v); }}\n" for n in range(30))
    (skipped,) = scan_of(DOUBLING + kernels).skipped
    assert "macros expand past the limit of 30,000" in skipped.reason
