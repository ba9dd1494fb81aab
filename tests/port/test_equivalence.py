"""A ported kernel gives at wave 64 what the original gives at wave 32, and builds for gfx942."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.corpus import CACHE
from tests.port.ports import port_of
from tests.toolchain import compile_for_amd
from waveport import emulator
from waveport.findings import Severity
from waveport.policy import Policy
from waveport.port.simd import SIMD
from waveport.project.project import Project
from waveport.scan import scan
from waveport.trees.tree import MemoryTree

pytestmark = pytest.mark.compiler

KERNELS = Path(__file__).parent / "kernels"
FULL_MASKS = ["0xffffffff", "~0u", "-1", "FULL_MASK", "kAll", "__activemask()", "(unsigned)-1"]


def lanes():
    return (KERNELS / "lanes.cu").read_text()


def intrinsics():
    emulated = [name for name in SIMD if not re.match(r"v(abs(?!diff)|neg|avg|hadd)", name)]
    calls = (f"__{name}(a, b)" for name in emulated)
    text = (KERNELS / "intrinsics.cu").read_text()
    return text.replace("/* every packed intrinsic */", ", ".join(calls))


def random_step(draw):
    mask = draw.choice(FULL_MASKS)
    width = draw.choice(["", "", ", 32", ", warpSize", ", 16", ", 4"])
    test = f"noise(v) % {draw.randint(2, 40)} {draw.choice(['==', '!='])} 0"
    return draw.choice(
        [
            f"v += __shfl_sync({mask}, v, noise(v){width});",
            f"v += __shfl_{draw.choice(['up', 'down', 'xor'])}_sync({mask}, v, "
            f"{draw.randint(1, 31)}{width});",
            f"v ^= __ballot_sync({mask}, {test}) >> LANE;",
            f"if (__{draw.choice(['any', 'all'])}_sync({mask}, {test})) v += ID / warpSize;",
            f"v += __reduce_{draw.choice(['add', 'min', 'max', 'and', 'or'])}_sync({mask}, v);",
            f"v += __popc(__match_any_sync({mask}, v % 5));",
            f"if (unsigned m = __ballot_sync({mask}, {test}); m >> LANE & 1) "
            "v += __shfl_sync(m, v, __ffs(m) - 1) + __ballot_sync(m, v & 4);",
        ]
    )


def random_kernels():
    draw, names = random.Random(1), [f"random{n}" for n in range(20)]
    top, _, _ = lanes().partition("template <class T>")
    runner = lanes()[lanes().index("void run(") : lanes().index("int main")]
    kernels = (
        f"__global__ void {name}(unsigned* out) {{\n  unsigned v = noise(ID);\n  "
        + "\n  ".join(random_step(draw) for _ in range(5))
        + "\n  out[ID] = v;\n}\n"
        for name in names
    )
    runs = " ".join(f"RUN({name}, {draw.choice([32, 64, 96, 128])})" for name in names)
    return f"{top}{''.join(kernels)}{runner}int main() {{ {runs} }}\n"


def printed(source, wave):
    if not shutil.which("g++"):
        pytest.skip("g++ is not installed")
    program = source.with_name(f"wave{wave}")
    gpu = emulator.Gpu.of_width(wave)
    built = emulator.build(
        source,
        program,
        gpu=gpu,
        defines={"USE_ROCM": "1"} if gpu.target else {},
        cache=CACHE / "emulator",
        hip=wave == 64,
    )
    assert isinstance(built, emulator.Built), built
    done = subprocess.run([built.program], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return {line.split()[0]: line.split()[1:] for line in done.stdout.splitlines()}


@pytest.mark.parametrize("program", [lanes, intrinsics, random_kernels])
def test_the_port_computes_what_the_original_did(program, tmp_path):
    original, result = tmp_path / "k.cu", tmp_path / "k.hip"
    original.write_text(program())
    port = port_of({"k.cu": program()})
    result.write_bytes(port.written["k.hip"])
    expected = printed(original, 32)
    assert len(expected) == program().count("__global__")
    assert all(len(set(values)) > 1 for values in expected.values())
    assert printed(result, 64) == expected
    assert compile_for_amd(result, flags=["-O0"]) == ""
    findings = scan(Project(MemoryTree(port.written), Policy()), ["k.hip"]).findings
    assert [finding for finding in findings if finding.severity.reaches(Severity.HIGH)] == []
    assert [left for left in port.leftovers if left.rule != "block-size-partial-wave"] == []


def test_cubs_lanes_are_those_of_the_warp(tmp_path):
    calls = ", ".join(f"cub::Lane{n}()" for n in ("Id", "MaskLt", "MaskLe", "MaskGt", "MaskGe"))
    body = f'if (threadIdx.x == 36) printf("lanes %x %x %x %x %x\\n", {calls});'
    text = f"#include <cstdio>\n__global__ void k() {{ {body} }}\nint main() {{ k<<<1, 64>>>(); }}"
    (tmp_path / "k.hip").write_bytes(port_of({"k.cu": text}).written["k.hip"])
    assert printed(tmp_path / "k.hip", 64) == {"lanes": ["4", "f", "1f", "ffffffe0", "fffffff0"]}


def test_a_label_groups_the_threads_of_one_tile(tmp_path):
    text = """\
#include <cstdio>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
__global__ void k() {
  const int id = threadIdx.x;
  const auto alike = cg::labeled_partition(cg::tiled_partition<16>(cg::this_thread_block()), id % 3);
  printf("%d %d %u %u\\n", id, cg::reduce(alike, id, cg::plus<int>()), alike.thread_rank(), alike.size());
}
int main() { k<<<1, 64>>>(); }
"""  # noqa: E501
    (tmp_path / "k.hip").write_bytes(port_of({"k.cu": text}).written["k.hip"])
    groups = [[n for n in range(64) if (n // 16, n % 3) == (i // 16, i % 3)] for i in range(64)]
    assert printed(tmp_path / "k.hip", 64) == {
        str(i): [str(sum(group)), str(group.index(i)), str(len(group))]
        for i, group in enumerate(groups)
    }


def test_stand_ins_that_the_emulator_cannot_compare_give_the_documented_values(tmp_path):
    expected = {
        "__vabs4(0x80ff7f01)": "80017f01",
        "__vabsss4(0x80ff7f01)": "7f017f01",
        "__vneg2(0x80000001)": "8000ffff",
        "__vnegss2(0x80000001)": "7fffffff",
        "__vavgu4(0xff000102,0xff010202)": "ff010202",
        "__vhaddu4(0xff000102,0xff010202)": "ff000102",
        "__vavgs2(0xffff0001,0xfffe0002)": "fffe0002",
        "__dp2a_lo(0x0002ffff,0x01020304,10)": "0000000c",
        "__dp2a_hi(0x0002ffffu,0x01020304u,10u)": "0002000a",
    }
    body = "".join(f'printf("{call} %08x\\n", {call});\n' for call in expected)
    text = f"#include <cstdio>\n__global__ void k() {{\n{body}}}\nint main() {{ k<<<1, 1>>>(); }}"
    (tmp_path / "k.hip").write_bytes(port_of({"k.cu": text}).written["k.hip"])
    assert printed(tmp_path / "k.hip", 64) == {call: [value] for call, value in expected.items()}
