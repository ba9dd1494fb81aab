"""Resources and occupancy, held against the compiler's own remarks."""

import random
import re

import pytest

from tests.codeobject.kernels import MATRIX, compiled, run
from tests.corpus import corpus
from tests.toolchain import hip_compiler
from waveport.codeobject.model import read_object

pytestmark = pytest.mark.compiler

REMARKS = ("--cuda-device-only", "--no-gpu-bundle-output", "-Rpass-analysis=kernel-resource-usage")
REAL_SOURCES = (
    "csrc/quantization/dequantize.cu",
    "csrc/quantization/quantize_intX.cu",
    "csrc/transformer/inference/csrc/pointwise_ops.cu",
)


def varied_kernels(count, accumulators):
    choose = random.Random(6).choice
    for number in range(count):
        threads = choose([64, 64, 128, 192, 256, 256, 320, 512, 768, 1024])
        most = 128 if threads > 512 else 256
        clobbers = [f"v{choose(range(4, choose([40, most])))}", f"s{choose([20, 70, 93, 95, 99])}"]
        if accumulators and threads <= 256 and choose([True, False]):
            clobbers.append(f"a{choose(range(200))}")
        words = choose([0, 0, 256, 1000, 2048, 3000, 4096, 5500, 8192, 12000, 16384])
        lds = f"__shared__ volatile int t[{words}]; t[LANE] = 1; x[0] = t[x[1]];" if words else ""
        scratch = choose(["", "", "volatile int p[40]; p[x[2]] = 1; x[3] = p[x[4]];"])
        held = choose([""] * 5 + ["__attribute__((amdgpu_waves_per_eu(1, 4)))"]) * (threads <= 256)
        listed = ", ".join(f'"{register}"' for register in clobbers)
        yield (
            f"KERNEL {held} BOUNDS({threads}) k{number}(int* x) "
            f'{{ {lds} {scratch} asm volatile("" ::: {listed}); }}\n'
        )


SPILLING = """
KERNEL spilling(volatile float* x) {
  float kept[160];
  _Pragma("unroll") for (int i = 0; i < 160; i++) kept[i] = x[LANE];
  _Pragma("unroll") for (int i = 0; i < 160; i++) x[LANE] = kept[i];
}
"""


def assert_equal_to_remarks(content, said):
    remarks = {}
    for key, value in re.findall(r"remark: +([A-Za-z ]+?)(?: \[[^]]+\])?: (\S+) \[-Rpass", said):
        if key == "Function Name":
            current = remarks[value] = {}
        elif value.isdigit():
            current[key.removeprefix("Total")] = int(value)
    kernels = read_object(content).kernels
    for kernel in kernels:
        used, remark = kernel.resources, {"AGPRs": 0} | remarks[kernel.name]
        if remark["AGPRs"]:  # they follow the others in one file, from a multiple of four
            remark["VGPRs"] = -(-remark["VGPRs"] // 4) * 4 + remark["AGPRs"]
        assert remark == {
            "SGPRs": used.sgprs,
            "VGPRs": used.vgprs,
            "AGPRs": used.agprs,
            "ScratchSize": used.scratch_bytes,
            "Occupancy": used.occupancy,
            "SGPRs Spill": used.sgpr_spills,
            "VGPRs Spill": used.vgpr_spills,
            "LDS Size": used.lds_bytes,
        }, (kernel.name, used)
    return [kernel.resources for kernel in kernels]


@pytest.mark.parametrize(
    ("target", "release"),
    [("gfx90a", 19), ("gfx942", 19), ("gfx90a", 22), ("gfx942", 22), ("gfx950", 22)],
)
def test_instinct_kernels_equal_the_remarks(target, release):
    source = "".join(varied_kernels(120, accumulators=True)) + MATRIX + SPILLING
    built = compiled(source, *REMARKS, f"--offload-arch={target}", release=release)

    checked = assert_equal_to_remarks(*built)

    assert len(checked) == 122
    assert any(used.vgpr_spills for used in checked)
    assert {"hardware", "vgprs", "sgprs", "lds", "attribute"} <= {u.limited_by for u in checked}


@pytest.mark.parametrize(("target", "release"), [("gfx1100", 19), ("gfx1030", 19), ("gfx1201", 22)])
def test_radeon_kernels_equal_the_remarks(target, release):
    source = "".join(varied_kernels(60, accumulators=False))
    built = compiled(source, *REMARKS, f"--offload-arch={target}", release=release)

    assert len(assert_equal_to_remarks(*built)) == 60


@pytest.mark.parametrize("target", ["gfx90a", "gfx942"])
def test_deepspeed_kernels_equal_the_remarks(target, tmp_path):
    root = corpus("deepspeed")
    (tmp_path / "all.cu").write_text("".join(f'#include "{root / s}"\n' for s in REAL_SOURCES))
    command = hip_compiler().command(tmp_path / "all.cu", target, tmp_path)
    flags = [
        "-O3",
        "-c",
        "-o",
        tmp_path / "k",
        f"-I{root}/csrc/includes",
        "-DROCM_WAVEFRONT_SIZE=64",
    ]

    said = run(*command, *REMARKS, *flags).stderr

    assert len(assert_equal_to_remarks((tmp_path / "k").read_bytes(), said)) >= 12
