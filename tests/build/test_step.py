"""`waveport run` with the real compiler."""

import json
import os

import pytest

from tests.build.sources import NO_HEADERS, PTX, QUICK, keeping, kernel
from tests.corpus import corpus

pytestmark = pytest.mark.compiler

FINE = kernel("x[0] = 1;")


def places(build):
    return [(error["path"], error["line"], error["rule"]) for error in build["errors"]]


def statuses(build):
    return {each["path"]: each["status"] for each in build["files"]}


def reason(build, path):
    return next(each["reason"] for each in build["files"] if each["path"] == path)


def test_errors_of_unedited_cuda_stand_on_their_lines_and_confirm_findings(build):
    source = kernel(
        "x[0] = __shfl_down_sync(0xffffffff, x[1], 1);",
        'asm("ex2.approx.f32 %0, %0;" : "+f"(*(float*)x));',
        "x[2] = typo;",
    )

    status, built = build({"k.cu": source + "void host(int** p) { cudaMalloc(p, 4); }\n"})

    assert (status, built["status"], statuses(built)) == (1, "failed", {"k.cu": "failed"})
    assert places(built) == [
        ("k.cu", 2, "sync-mask-32bit"),
        ("k.cu", 3, "inline-ptx"),
        ("k.cu", 4, None),
    ]


def test_errors_that_only_code_generation_finds(build):
    several_lines = ('asm volatile("membar.gl;\\n"', '"bar.sync 0;");')
    tile = ("__shared__ volatile int tile[17000];", "tile[x[0]] = 1;")
    files = {"a.hip": kernel(*several_lines), "b.hip": kernel(*tile)}

    _, built = build(QUICK | files)

    assert places(built) == [("a.hip", 2, "inline-ptx"), ("b.hip", 2, "shared-memory-limit")]
    assert built["errors"][0]["end_line"] == 3


def test_an_error_that_only_the_host_sees(build):
    source = "#ifndef __HIP_DEVICE_COMPILE__\nint n = typo;\n#endif\n"

    assert places(build(QUICK | {"k.hip": source})[1]) == [("k.hip", 2, None)]


def test_a_changed_header_builds_its_includers_and_nothing_else(change):
    base = {
        "include/lib/inner.h": "__device__ inline void f() {\n}\n",
        "include/lib/outer.h": '#include "inner.h"\n',
        "src/a.hip": "#include <lib/outer.h>\n" + kernel("f();"),
        "src/b.hip": '#include "lib/inner.h"\n' + kernel("f();", name="b"),
        "src/other.hip": FINE,
    }

    _, built = change(QUICK | base, {"include/lib/inner.h": f"__device__ void f() {{\n{PTX}\n}}\n"})

    assert statuses(built) == {"src/a.hip": "failed", "src/b.hip": "failed"}
    assert places(built) == [("include/lib/inner.h", 2, "inline-ptx")]


def test_a_new_use_of_an_old_macro_is_blamed_where_it_is_used(change):
    header = f"#define FENCE {PTX}\n"
    source = '#include "h.h"\n' + FINE

    _, built = change(
        QUICK | {"h.h": header, "k.hip": source}, {"k.hip": source.replace("x[0] = 1", "FENCE")}
    )

    assert [place[:2] for place in places(built)] == [("k.hip", 3)]


OLD = kernel(PTX)


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ({"k.hip": OLD}, {"k.hip": "\n\n" + kernel("x[0] = 1;", PTX)}),
        ({"k.hip": OLD}, {"k.hip": OLD.replace("\n", "\r\n")}),
        ({"k.hip": OLD + FINE.replace("k(", "f(")}, {"k.hip": "\n", "moved.hip": OLD}),
        ({"k.hip": kernel("typo;", PTX)}, {"k.hip": kernel("", PTX)}),
        ({"k.hip": "#include <absent.h>\n" + OLD}, {"k.hip": OLD}),
        ({"h.h": OLD, "k.hip": '#include "h.h"\n'}, {"new.hip": '#include "h.h"\n'}),
    ],
    ids=["shifted", "crlf", "moved", "unmasked", "unmasked-by-header", "old-header"],
)
def test_an_error_that_the_base_had_is_not_the_authors(change, base, head):
    status, built = change(QUICK | base, head)

    assert (status, built["errors"]) == (0, [])
    assert any("invalid instruction" in each["reason"] for each in built["files"])


def test_a_renamed_file_keeps_its_old_errors(build, checkout):
    checkout.commit(QUICK | {"old.hip": OLD})
    checkout.git("mv", "old.hip", "new.hip")

    status, built = build({}, "--base=main")

    assert (status, statuses(built)) == (0, {"new.hip": "not-built"})


def test_a_second_copy_of_an_old_error_is_new(change):
    _, built = change(QUICK | {"k.hip": OLD}, {"k.hip": kernel(PTX, "x[0] = 1;", PTX)})

    assert places(built) == [("k.hip", 4, "inline-ptx")]


def test_what_may_not_be_the_authors_fault_is_not_built(build):
    cmake = "if(USE_HIP)\n enable_language(HIP)\nelse()\n add_library(k only.cu)\nendif()\n"
    cmake += "add_definitions(-DHEADS=4)\n"
    files = {
        "third_party.hip": "#include <boost/absent.hpp>\n" + OLD,
        "sm90/k.hip": OLD,
        "tied.hip": "#include <cudnn.h>\n" + OLD,
        "flag.hip": kernel("x[0] = HEADS;"),
        "scripted.hip": kernel("x[0] = width;"),
        "tools/builder.py": 'flags = ["-Dwidth=%d" % 64]',
        "unsure.hip": f"#ifdef PORTABLE\n#else\n{OLD}#endif\n",
        "separate.hip": "__device__ int other();\n" + kernel("x[0] = other();"),
        "vendored.hip": '#include "vendor/h.h"\n',
        "vendor/h.h": OLD,
        "CMakeLists.txt": cmake,
        "only.cu": OLD,
    }

    status, built = build(QUICK | files | {"waveport.toml": 'exclude = ["vendor"]\n' + NO_HEADERS})

    assert (status, built["status"], set(statuses(built).values())) == (0, "skipped", {"not-built"})
    for path, words in {
        "third_party.hip": "needs the header boost/absent.hpp",
        "only.cu": "builds it for CUDA only",
        "sm90/k.hip": "its path names sm90",
        "tied.hip": "cudnn.h",
        "flag.hip": "needs HEADS",
        "scripted.hip": "needs width",
        "unsure.hip": "A macro that is not set",
        "separate.hip": "cannot be linked alone",
        "vendored.hip": "third party",
    }.items():
        assert words in reason(built, path)


def test_vendor_guards_choose_the_code_that_the_scanner_reads(build):
    files = {
        "guarded.hip": f"#if !defined(USE_ROCM) || !defined(MY_USE_HIP)\n{OLD}#endif\n",
        "switched.hip": f"#ifdef WITH_CUDA\n{OLD}#endif\n",
    }

    assert statuses(build(QUICK | files)[1]) == {"guarded.hip": "built", "switched.hip": "failed"}


def test_a_header_that_the_change_deletes_is_its_fault(change):
    base = {"h.h": "\n", "k.hip": '\n#include "h.h"\n' + FINE}

    assert places(change(QUICK | base, {"h.h": None})[1]) == [("k.hip", 2, None)]


def test_a_header_with_no_source_is_blamed_only_for_what_the_scanner_saw(change):
    head = {"ptx.cuh": OLD, "fragment.cuh": kernel("x[0] = from_includer;")}

    _, built = change({"README": ""}, head)

    assert statuses(built) == {"fragment.cuh": "not-built", "ptx.cuh": "failed"}


def test_only_changed_resources_are_listed(change):
    steady = kernel("x[0] = 1;", name="steady")
    base = {"k.hip": steady + keeping(8) + kernel(name="gone")}
    head = {"k.hip": steady + keeping(160).replace("* x)", "* x, int)") + kernel(name="fresh")}

    status, built = change(QUICK | base, head)

    smooth, fresh, gone = built["kernels"]
    assert (status, built["status"], built["kernels_unchanged"]) == (0, "passed", 1)
    assert (smooth["name"], smooth["line"]) == ("smooth(float volatile*, int)", 4)
    assert (smooth["before"]["vgpr_spills"], smooth["before"]["occupancy"]) == (0, 8)
    assert (smooth["after"]["occupancy"], smooth["after"]["limited_by"]) == (4, "vgprs")
    assert smooth["after"]["vgpr_spills"] > 0
    assert (fresh["name"], fresh["before"], gone["after"]) == ("fresh(int*)", None, None)


def test_each_target_is_built(build):
    source = f"#ifdef __gfx90a__\n{OLD}#endif\n"
    config = 'targets = ["gfx942", "gfx90a"]\n' + NO_HEADERS

    _, built = build(QUICK | {"k.hip": source, "waveport.toml": config})

    assert [error["targets"] for error in built["errors"]] == [["gfx90a"]]


def test_flags_of_a_database_reach_both_sides(change):
    entry = {"directory": "/elsewhere/build", "file": "../k.hip"}
    entry["command"] = "hipcc -DSCALE=4 -I../b -c ../k.hip"
    body = ("__shared__ volatile int t[SCALE * SIZE];", "t[x[0]] = 1;")
    base = {
        "build/compile_commands.json": json.dumps([entry]),
        "a/size.h": "#error the wrong one\n",
        "b/size.h": "#define SIZE 10\n",
        "k.hip": '#include "size.h"\n' + kernel(*body),
    }

    _, built = change(QUICK | base, {"b/size.h": "#define SIZE 20\n"})

    (changed,) = built["kernels"]
    assert (changed["before"]["lds_bytes"], changed["after"]["lds_bytes"]) == (160, 320)
    assert built["compile_commands"] == "build/compile_commands.json"


def test_a_broken_database_is_named(build):
    status, built = build({"k.hip": FINE, "compile_commands.json": "[{"})

    assert (status, built["status"]) == (1, "error")
    assert built["reason"].startswith("compile_commands.json: it is not valid JSON")


def test_the_source_of_a_check_gets_its_knobs(build):
    check = """
[[check]]
name = "k"
source = "k.hip"
launch = "k<<<1, 1>>>(x)"
args.x = { dtype = "int32", shape = [1], out = true, compare = "dump" }
knobs.BLOCK = { type = "int", default = 64, min = 64, max = 128, step = 64 }
"""
    files = {"k.hip": kernel("x[0] = BLOCK;"), "waveport.toml": NO_HEADERS + check}

    assert statuses(build(QUICK | files, backend="cuda")[1]) == {"k.hip": "built"}


def test_a_compiler_that_cannot_judge_blames_nobody(build):
    config = NO_HEADERS.replace('"-nogpulib"', '"--no-such-flag"')

    status, built = build(QUICK | {"k.hip": OLD, "waveport.toml": config})

    assert (status, built["errors"]) == (0, [])
    assert "--no-such-flag" in reason(built, "k.hip")


def test_the_step_ends_at_its_time_limit(build, tmp_path, monkeypatch):
    compiler = tmp_path / "slow"
    compiler.write_text('#!/bin/sh\n[ "$1" = --version ] || exec sleep 600\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("HIPCXX", "./slow")

    _, built = build({"k.hip": FINE, "waveport.toml": "build.timeout = 1"})

    assert "limit of 1 s" in reason(built, "k.hip")


def test_a_cancelled_run_does_not_wait_for_its_compiler(build, tmp_path, monkeypatch):
    compiler = tmp_path / "slow"
    compiler.write_text('#!/bin/sh\n[ "$1" = --version ] && exit\nkill $PPID\nsleep 3600\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("HIPCXX", "./slow")

    with pytest.raises(SystemExit, match="143"):
        build({"k.hip": FINE, "waveport.toml": "build.timeout = 3600"})


def test_it_can_be_left_out(build, monkeypatch):
    assert build({"k.hip": OLD}, "--no-build") == (0, None)
    assert build({"waveport.toml": "build.enabled = false"}) == (0, None)

    monkeypatch.setenv("ROCM_PATH", os.devnull)
    status, built = build({"waveport.toml": ""})
    assert (status, built["status"], built["compiler"]) == (0, "skipped", None)


def test_a_real_project_builds_with_no_configuration(change):
    root = corpus("deepspeed")
    path = "csrc/quantization/dequantize.cu"
    base = {str(p.relative_to(root)): p.read_bytes() for p in root.glob("csrc/includes/*.h")}
    base |= {
        path: (root / path).read_bytes(),
        "builder.py": (root / "op_builder/builder.py").read_bytes(),
    }

    status, built = change(base, {path: base[path] + b"// A comment.\n"})

    assert (status, statuses(built), built["kernels"]) == (0, {path: "built"}, [])
    assert built["kernels_unchanged"] > 4


def test_a_wave_size_that_the_build_computes_is_the_targets(build):
    files = {
        "builder.py": "flags = ['-DROCM_WAVEFRONT_SIZE=%s' % detect(), '-DTILE_WARP_SIZE=32']",
        "asks.hip": 'static_assert(ROCM_WAVEFRONT_SIZE == 64, "");\n' + FINE,
        "fixed.hip": "int lanes = TILE_WARP_SIZE;\n" + FINE,
    }

    assert statuses(build(QUICK | files)[1]) == {"asks.hip": "built", "fixed.hip": "not-built"}
