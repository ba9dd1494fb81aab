"""Leaving out the includers that a change cannot affect loses no finding."""

import pytest

from tests.review.changes import MASKED_SHUFFLE, SHUFFLE, kernel, reviewed
from waveport.review import additions, reach

BYSTANDERS = {f"plain{n}.cu": '#include "core.h"\n' + kernel(f"k{n}") for n in range(14)}
SHIM = "#define __shfl_xor_sync(mask, v, lane, width) __shfl_xor(v, lane, width)\n"
DOT = "__device__ int __dp4a(int a, int b, int c) { return c; }\n"
BALLOT = kernel("k", "mask_t m = __ballot(v > 0);", "v = m;")
OTHERS = {"shim.h": SHIM, "middle.h": '#include "core.h"\nusing mask_t = bits_t;\n'}
HARMS = {
    "a macro": (
        "#define FULL_MASK __activemask()\n",
        "__activemask()",
        "0xffffffff",
        MASKED_SHUFFLE,
    ),
    "an alias, through another": ("using bits_t = unsigned long;\n", " long", "", BALLOT),
    "an alias, through an indented one": (
        "using raw_t = unsigned long;\n\t\t\t\t\t\tusing bits_t = raw_t;\n",
        " long",
        "",
        BALLOT,
    ),
    "a constant, through its neighbour": (
        "constexpr int kPage = 1024;\nconstexpr int kOne = 1, kBytes = 2 * kPage;\n",
        "1024",
        "99 * 1024",
        "__global__ void k() {}\nvoid run() { k<<<1, 64, kBytes>>>(); }",
    ),
    "a constant's second line": (
        "constexpr int kBytes =\n  1024;\n",
        "1024",
        "99 * 1024",
        "__global__ void k() {}\nvoid run() { k<<<1, 64, kBytes>>>(); }",
    ),
    "a helper": (
        "__device__ int lanes() {\n  return 32;\n}\n",
        "32",
        "warpSize",
        kernel(
            "k", "v = __shfl_down(v, 1);", "x[threadIdx.x / 32 * 32 + threadIdx.x % lanes()] = v;"
        ),
    ),
    "a helper behind another": (
        "__device__ int width() {\n  return 32;\n}\n__device__ int step() { return width(); }\n",
        "32",
        "warpSize",
        kernel(
            "k", "v = __shfl_down(v, 1);", "x[threadIdx.x / 32 * 32 + threadIdx.x % step()] = v;"
        ),
    ),
    "a shim goes": (SHIM, SHIM, "\n", SHUFFLE),
    "a stand-in goes": (DOT, DOT, "\n", "v = __dp4a(1, 2, 3);"),
    "an include goes": ('#include "shim.h"\n', '#include "shim.h"', "", SHUFFLE),
    "a guard turns": (f"#ifdef USE_ROCM\n{SHIM}#endif\n", "ifdef", "ifndef", SHUFFLE),
    "a guarded include": ('#if 1\n#include "shim.h"\n#endif\n', "if 1", "if 0", SHUFFLE),
}


def review_of(header, old, new, user):
    user = user if "__global__" in user else kernel("k", user)
    rest = BYSTANDERS | OTHERS | {"user.cu": f'#include "middle.h"\n{user}'}
    return reviewed(rest | {"core.h": header}, rest | {"core.h": header.replace(old, new)})


@pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
def test_a_harm_is_found_as_if_every_includer_were_scanned(harm, monkeypatch):
    chosen = review_of(*harm).problems
    monkeypatch.setattr(reach, "ALWAYS_SCANNED", 1000)
    assert chosen == review_of(*harm).problems != ()


def test_a_change_to_plain_code_scans_only_its_users(monkeypatch):
    scanned, real_scan = [], additions.scan
    monkeypatch.setattr(additions, "scan", lambda *a: scanned.extend(a[1]) or real_scan(*a))
    review = review_of("inline int steps() {\n  return 2;\n}\n", "2", "3", "v *= steps();")
    assert [path for path in scanned if path.endswith(".cu")] == ["user.cu"]
    assert "plain0.cu" in review.gpu_files
