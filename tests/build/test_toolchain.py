import subprocess

import pytest

from tests.runner.standins import install_tool
from tests.toolchain import compile_for_amd, compile_for_nvidia, errors_of, hip_compiler
from waveport.build.toolchain import ToolchainError, find_cuda_compiler, find_hip_compiler

CUDA_PROGRAM = """
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

__global__ void widen(const __half* a, const __nv_bfloat16* b, float* out) {
  int i = cooperative_groups::this_thread_block().thread_rank();
  out[i] = __half2float(a[i]) + __bfloat162float(b[i]);
}

int main() {
  int devices = 0;
  cudaError_t status = cudaGetDeviceCount(&devices);
  if (status == cudaSuccess) widen<<<1, 64, 0, cudaStream_t{}>>>(nullptr, nullptr, nullptr);
  std::puts(cudaGetErrorName(status));
}
"""


@pytest.fixture
def source(tmp_path):
    def write(text, name="kernel.cu"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.compiler
def test_cuda_source_builds_for_nvidia(source):
    assert compile_for_nvidia(source(CUDA_PROGRAM)) == ""


@pytest.mark.compiler
def test_cuda_source_builds_for_amd_links_and_starts(source, tmp_path):
    compiler = hip_compiler()
    command = compiler.command(source(CUDA_PROGRAM), "gfx942", tmp_path)

    assert errors_of([*command, *compiler.link_flags(), "-o", "program"], tmp_path) == ""
    said = subprocess.check_output([tmp_path / "program"], text=True)
    assert said in ("hipSuccess\n", "hipErrorNoDevice\n")


@pytest.mark.compiler
def test_ptx_fails_on_its_own_line_for_amd_only(source):
    kernel = source('\n\n__global__ void k(int* p) { asm("mov.u32 %0, %%laneid;" : "=r"(*p)); }\n')
    assert "kernel.cu:3:" in compile_for_amd(kernel)
    assert compile_for_nvidia(kernel) == ""


@pytest.mark.compiler
def test_a_hip_file_gets_no_cuda_names(source):
    text = "#include <hip/hip_runtime.h>\nvoid f(void** p) { (void)cudaMalloc(p, 4); }\n"
    assert "undeclared identifier 'cudaMalloc'" in compile_for_amd(source(text, "kernel.hip"))


@pytest.mark.compiler
def test_nvcc_reports_errors(source):
    assert "__lane_id" in compile_for_nvidia(
        source("__global__ void k(int* p) { *p = __lane_id(); }")
    )


@pytest.fixture
def rocm(tmp_path, monkeypatch):
    root = tmp_path / "rocm"
    (root / "include/hip").mkdir(parents=True)
    (root / "include/hip/hip_runtime.h").touch()
    monkeypatch.setenv("ROCM_PATH", str(root))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("HIPCXX", raising=False)
    return root


def test_hipcxx_wins_over_rocm_which_wins_over_path(rocm, tmp_path, monkeypatch):
    for name in ("clang++", "clang++-19", "mine"):
        install_tool(tmp_path / "bin", name, "")
    assert find_hip_compiler().program == tmp_path / "bin/clang++-19"

    install_tool(rocm / "lib/llvm/bin", "clang++", "")
    assert find_hip_compiler().program == rocm / "lib/llvm/bin/clang++"

    monkeypatch.setenv("HIPCXX", "mine")
    assert find_hip_compiler().program == tmp_path / "bin/mine"


def test_what_is_missing_is_named_with_its_setting(rocm, tmp_path, monkeypatch):
    monkeypatch.delenv("CUDACXX", raising=False)
    with pytest.raises(ToolchainError, match="set CUDACXX"):
        find_cuda_compiler(tmp_path)
    with pytest.raises(ToolchainError, match="set ROCM_PATH"):
        find_hip_compiler(tmp_path)
    with pytest.raises(ToolchainError, match="set HIPCXX"):
        find_hip_compiler()
    monkeypatch.setenv("HIPCXX", "absent")
    with pytest.raises(ToolchainError, match="HIPCXX names absent"):
        find_hip_compiler()


@pytest.mark.parametrize("program", ["bin/hipcc", "lib/llvm/bin/clang++"])
def test_an_installation_is_found_from_its_compiler(rocm, tmp_path, monkeypatch, program):
    install_tool((rocm / program).parent, (rocm / program).name, "")
    install_tool(tmp_path / "bin", "clang++", "")
    monkeypatch.delenv("ROCM_PATH")
    if program == "bin/hipcc":
        (tmp_path / "bin/hipcc").symlink_to(rocm / program)
    else:
        monkeypatch.setenv("HIPCXX", str(rocm / program))

    assert find_hip_compiler().rocm == rocm


@pytest.mark.compiler
def test_a_distributions_layout_builds_with_the_clang_of_its_device_libraries(
    source, tmp_path, monkeypatch
):
    real, usr = hip_compiler(), tmp_path / "usr"
    links = {
        "include": real.rocm / "include",
        "share": real.rocm / "share",
        "lib/llvm-17/lib/clang/17/amdgcn/bitcode": real.bitcode or real.rocm / "amdgcn/bitcode",
        "lib/llvm-17/bin/clang++": real.program,
    }
    for name, target in links.items():
        (usr / name).parent.mkdir(parents=True, exist_ok=True)
        (usr / name).symlink_to(target)
    monkeypatch.setattr("waveport.rocm._USUAL_ROOTS", (tmp_path / "opt/rocm", usr))
    monkeypatch.setenv("PATH", str(real.program.resolve().parent))
    for name in ("ROCM_PATH", "HIPCXX", "HIP_DEVICE_LIB_PATH"):
        monkeypatch.delenv(name, raising=False)

    found = find_hip_compiler()

    kernel = source("__attribute__((global)) void k() {}", "k.hip")
    command = [*found.command(kernel, "gfx942", tmp_path), "--cuda-device-only", "-nogpuinc", "-S"]
    assert found.program == usr / "lib/llvm-17/bin/clang++"
    assert errors_of(command, tmp_path) == ""
