"""The scanner, clang and the emulator read one compilation alike."""

import os
import re
import subprocess

import pytest

from tests.emulator.programs import INSTALLATIONS, run
from tests.review.checkout import write
from tests.runner.projects import needs_gxx
from tests.toolchain import hip_compiler
from waveport import emulator
from waveport.build.call import to_clang
from waveport.build.invocation import Planner
from waveport.checks.sources import Checkout, Sources
from waveport.checks.table import Check
from waveport.cpp.limits import Deadline
from waveport.cpp.macros import Macro
from waveport.policy import Policy
from waveport.vendors.targets import TARGETS

pytestmark = [needs_gxx, pytest.mark.compiler]

MACROS = [
    *("__HIPCC__", "__HIP__", "__HIP_PLATFORM_AMD__", "__HIP_PLATFORM_NVIDIA__"),
    *("__HIP_DEVICE_COMPILE__", "__AMDGCN__", "__AMDGPU__", "__CUDA_ARCH__", "__NVCC__"),
    *("HIP_VERSION_MAJOR", "HIP_VERSION_MINOR", "__HIP_NO_IMAGE_SUPPORT"),
    *(f"__{name}__" for name in TARGETS),
    *sorted({target.family_macro for target in TARGETS.values()}),
    *("USE_ROCM", "ON_RED", "TILE", "FROM_CONFIGURATION", "LANES", "MATRIX_CORES"),
]
PRINTS = "".join(f'#ifdef {m}\n  printf("{m}=%d\\n", int({m}));\n#endif\n' for m in MACROS)
FILES = {
    "CMakeLists.txt": """
add_library(ops src/k.hip)
if(WITH_HIP)
  target_include_directories(ops PRIVATE red)
  target_compile_definitions(ops PRIVATE TILE=16)
else()
  target_include_directories(ops PRIVATE src/green)
  target_compile_definitions(ops PRIVATE TILE=8)
endif()""",
    "src/k.hip": f"""\
#ifdef ON_RED
#include <hip/hip_runtime.h>
#else
#include "for_nvidia.h"
#endif
#include <cstdio>
#include "tuning.h"
#include "lib/lanes.h"
// #include "for_nvidia.h"
#if defined(__CUDA_ARCH__) || !defined(USE_ROCM)
#include "for_nvidia.h"
#elif defined(__gfx942__) || defined(__gfx950__)
#include "matrix.h"
#endif
#ifndef __HIP_DEVICE_COMPILE__
#include "host.h"
#endif
__global__ void k() {{
{PRINTS}}}
int main() {{ k<<<1, 1>>>(); return hipDeviceSynchronize(); }}
""",
    "src/for_nvidia.h": "#error NVIDIA's branch\n",
    "src/green/tuning.h": "#error the nearer namesake\n",
    "src/host.h": "",
    "src/matrix.h": "#define MATRIX_CORES 1\n",
    "red/tuning.h": "",
    "unlisted/lib/lanes.h": '#ifdef __GFX9__\n#include "wide.h"\n#else\n#define LANES 32\n#endif\n',
    "unlisted/lib/wide.h": "#define LANES 64\n",
}


def by_scanner(compilation):
    device, host = (compilation.preprocess(Deadline(), host=host) for host in (False, True))
    known = {name: device.definition(name) for name in MACROS}
    values = {name: int(m.body.code) for name, m in known.items() if isinstance(m, Macro)}
    return values, {*device.inclusions, *host.inclusions}


def by_clang(compiler, compilation, root):
    call = Planner(compiler, INSTALLATIONS).attempts(compilation, root, root)[0]
    command = [*compiler.hip_command(root / call.path, call.target.name), *call.flags]

    # The driver's -MM lists the host's half alone, and leaves out a folder that was guessed.
    rule = root / "rule"
    command += to_clang("-dependency-file", str(rule), "-MT", "x", "-sys-header-deps")
    read = []
    for side in ("--cuda-host-only", "--cuda-device-only"):
        done = subprocess.run([*command, side, "-dM", "-E"], check=True, capture_output=True)
        read += rule.read_text().split()
    defined = dict(re.findall(r"#define (\w+) (.*)", done.stdout.decode()))
    return {name: int(defined[name]) for name in MACROS if name in defined}, own(read, root)


def by_emulator(sources, target, rocm, root):
    built = emulator.build(
        sources.main,
        root / "program",
        gpu=emulator.Gpu(target, rocm),
        cache=INSTALLATIONS,
        includes=sources.folders,
        guessed=sources.guessed_folders(root),
        defines=sources.macros(target),
        hip=True,
    )
    lines = (line.split("=") for line in run(built).printed.split())
    return {name: int(value) for name, value in lines}, own(built.depends_on, root)


def own(paths, root):
    return {os.path.relpath(root / path, root) for path in paths} & FILES.keys()


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_all_three_see_the_same_macros_and_headers(target, tmp_path):
    compiler = hip_compiler()
    write(tmp_path, FILES)
    policy = Policy(targets=(target,), rocm=compiler.release, defines={"FROM_CONFIGURATION": "3"})
    output = {"dtype": "int32", "shape": [1], "out": True}
    check = Check(name="k", source="src/k.hip", launch="k<<<1, 1>>>()", args={"y": output})
    sources = Sources(check, Checkout.at(tmp_path, policy))

    macros, headers = scanned = by_scanner(sources.compilation)

    assert (macros["TILE"], macros["ON_RED"], macros["LANES"]) == (16, 1, target.wavefront)
    assert "red/tuning.h" in headers
    assert by_clang(compiler, sources.compilation, tmp_path) == scanned
    assert by_emulator(sources, target, policy.rocm, tmp_path) == scanned
