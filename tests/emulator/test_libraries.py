import re
import shutil

import pytest

from tests.emulator.programs import KERNELS, build, clean, run
from tests.toolchain import compile_for_amd, hip_compiler
from waveport.cpp.assembly import asm_statements
from waveport.cpp.text import mask
from waveport.vendors import ptx
from waveport.vendors.macros import device_pass_macros
from waveport.vendors.targets import TARGETS

pytestmark = pytest.mark.compiler

SOURCES = "".join((KERNELS / name).read_text() for name in ("libraries.cu", "ptx.cuh"))
# What g++ 12 refuses in AMD's headers, and what it takes in its place.
PATCHES = {
    r"static_assert\(false,": "static_assert(true,",
    r"counters\[counters\]": "counters[config::counters]",
    # It counts on the wave to have read a slot before its first lane overwrites it.
    r"T block_prefix = prefix_callback_op\(reduction\);": r"\g<0> __syncwarp();",
    r"template<>\s+struct codec_base<bool>": "struct unused_codec",
    r"#define ROCPRIM_TRAITS_GENERATE_IS_DEFINE(?:.*\\\n)+.*": (
        "#define ROCPRIM_TRAITS_GENERATE_IS_DEFINE(name)"
        " template<class T, class = void> struct has : std::false_type {};"
        " template<class T> struct has<T, std::void_t<typename define<T>::name>>"
        " : std::true_type {};"
        " template<class T> static constexpr bool is_defined = has<T>::value"
    ),
}


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    return build(KERNELS / "libraries.cu", tmp_path_factory.mktemp("libraries"), 64)


@pytest.mark.parametrize("case", re.findall(r"^\w+_CASE\((\w+)", SOURCES, re.M))
def test_a_library_call_gives_its_known_result(libraries, case):
    assert run(libraries, case) == clean()


@pytest.mark.parametrize("wave", [32, 64])
def test_the_models_of_cub_agree_with_hipcub(wave, tmp_path):
    include, real = hip_compiler().rocm / "include", tmp_path / "real"
    for library in ("hipcub", "rocprim"):
        shutil.copytree(include / library, real / library)
    for header in real.rglob("*.hpp"):
        text = header.read_text()
        for old, new in PATCHES.items():
            text = re.sub(old, new, text)
        header.write_text(text)
    shutil.copy(KERNELS / "real_hipcub.h", real / "hipcub/hipcub.hpp")
    source = KERNELS / "cub.cu"
    gpu = {32: "gfx1100", 64: "gfx942"}[wave]
    # g++ cannot build what hipCUB gives the host pass, and no kernel runs that.
    device_pass = device_pass_macros(TARGETS[gpu])

    modelled = run(build(source, tmp_path, gpu))
    expected = run(build(source, real, gpu, includes=[real], defines=device_pass))

    assert expected.stopped is None
    assert len(expected.printed.splitlines()) == source.read_text().count("\nCASE")
    assert modelled.printed.splitlines() == expected.printed.splitlines()


def test_what_the_ptx_table_writes_builds_for_amd(tmp_path):
    templates = re.findall(r'(?:WORD|REAL)\(("[^"]*")', SOURCES)
    kernel = "".join(
        f'asm({template} : "=r"(y[0]) : "r"(a), "r"(a + 1), "r"(y[1]), "n"(7));\n'
        for template in templates
    )
    kernel += 'asm("ld.acquire.gpu.global.v2.u32 {%0, %1}, [%2];" : "=r"(y[2]), "=r"(a) : "l"(y));'
    statements = asm_statements(kernel, mask(kernel))
    body = "".join(f"{ptx.translate(each.template, each.operands)};\n" for each in statements)
    source = tmp_path / "k.hip"
    headers = "#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>\n"
    source.write_text(f"{headers}__global__ void k(unsigned* y, unsigned a) {{\n{body}}}")

    assert compile_for_amd(source) == ""
