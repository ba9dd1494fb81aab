"""Whole ports through the gate, with real compilers."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.toolchain import cuda_compiler
from waveport.port import single_source

HERE = Path(__file__).parent

pytestmark = pytest.mark.compiler


def copy(folder, *parts):
    for part in parts:
        shutil.copytree(HERE / part, folder, dirs_exist_ok=True)


def port(waveport, *arguments, **options):
    return json.loads(waveport("port", *arguments, "--format", "json", **options).out)


@pytest.mark.parametrize(("system", "program"), [("make", "app"), ("cmake", "build-amd/app")])
def test_a_project_builds_by_the_command_and_passes_its_tests_at_wave_64(
    waveport, tmp_path, amd, system, program
):
    copy(tmp_path, "projects/common", f"projects/{system}")
    result = port(waveport, "--single-source")
    assert (result["left"], result["verified"]["amd_build"]) == ([], "passed"), result
    assert result["verified"]["emulation"] == "passed", result
    assert "tests" in result["evidence"]["emulation"]
    subprocess.run(["sh", "-c", result["build"]], check=True, env={"PATH": "/usr/bin:/bin"})
    assert b"amdgcn-amd-amdhsa--gfx942" in (tmp_path / program).read_bytes()
    assert port(waveport, "--single-source", "--no-verify")["files"] == []


def test_a_target_of_findcuda_is_linked_with_the_hosts_threads(waveport, tmp_path, amd):
    script = "cmake_minimum_required(VERSION 3.10)\nproject(a CXX)\nfind_package(CUDA)\n"
    script += 'set(CMAKE_CXX_FLAGS "-fopenmp")\ncuda_add_executable(app k.cu)\n'
    files = {"CMakeLists.txt": script, "k.cu": "int main() { cudaFree(0); }\n"}
    result = port(waveport, "--single-source", "--no-verify", files=files)
    configure = result["build"].partition("&&")[0]
    subprocess.run(["sh", "-c", configure], check=True, env={"PATH": "/usr/bin:/bin"})
    assert "-fopenmp" in (tmp_path / "build-amd/CMakeFiles/app.dir/link.txt").read_text()


@pytest.mark.parametrize("style", ["--single-source", "--hip-files"])
def test_each_known_fault_builds(waveport, tmp_path, amd, no_emulation, style):
    """As one source, since starting the compilers is most of the cost."""
    copy(tmp_path, "faults")
    parts = ["shared_header", "header_guard", "dependent_type", "cooperative_groups"]
    for number, name in enumerate([*parts, "rule_switched_off", "version_guard"]):
        source = tmp_path / name / "k.cu"
        text = source.read_text().replace("void k(", f"void k{number}(").replace(" k<", " k2<")
        source.write_text(
            text.replace("twice", f"twice{number}")
            .replace("main", "old")
            .replace("go(", f"go{number}(")
        )
    sources = sorted(path.relative_to(tmp_path) for path in tmp_path.rglob("*.cu"))
    result = port(
        waveport, style, "all.cu", files={"all.cu": "".join(f'#include "{p}"\n' for p in sources)}
    )
    assert (result["left"], result["verified"]["amd_build"]) == ([], "passed"), result
    ported = (tmp_path / "rule_switched_off").glob("k.hip" if style == "--hip-files" else "k.cu")
    assert "|| defined(__HIP_DEVICE_COMPILE__)" in next(ported).read_text()


def test_what_the_compiler_can_mend_is_mended_and_the_rest_is_the_list(waveport, tmp_path, amd):
    text = """\
#define CALL(name) cuda##name
template <class T> __device__ int first(T all) { return all.get<0>(); }
int drop(void* p) { return CALL(Free)(p); }
__nv_bfloat16* brought_by_another_header;
__global__ void k(int* x) { *x = __nv_secret(*x); }
"""
    result = port(waveport, "--single-source", files={"k.cu": text})
    assert "all.template get<0>()" in (tmp_path / "k.cu").read_text()
    assert "#define cudaFree hipFree" in (tmp_path / "hip_compat.h").read_text()
    assert "#include <hip/hip_bf16.h>" in (tmp_path / "hip_compat.h").read_text()
    assert result["verified"]["amd_build"] == "failed"
    lines = (tmp_path / "k.cu").read_text().split("\n")
    assert any("__nv_secret" in lines[left["line"] - 1] for left in result["left"])


def test_what_only_nvcc_takes_is_written_anew_on_amds_side(waveport, tmp_path, amd, no_emulation):
    lines = """\
__device__ float second(const std::array<float, 3>& c) { return c.at((1)); }
template <class T> __device__ void clear(T& v) { float w = {}; v = {}; }
"""
    text = f"#include <array>\n#include <cuda_fp16.h>\n{lines}"
    text += "__global__ void k(std::array<float, 3>* c, half2* h) { second(*c); clear(*h); }\n"
    result = port(waveport, "--single-source", files={"k.cu": text})
    assert (result["left"], result["verified"]["amd_build"]) == ([], "passed"), result
    mended = lines.replace(".at((1))", "[(1)]").replace("v = {}", "v = __typeof__(v){}")
    assert f"#ifdef __HIPCC__\n{mended}#else\n{lines}#endif\n" in (tmp_path / "k.cu").read_text()


def test_a_projects_own_at_never_becomes_a_subscript(waveport, tmp_path, amd, no_emulation):
    text = """\
#include <array>
struct Ring { int x[4]; __device__ int& at(int i) { return x[i % 4]; } };
__global__ void k(Ring* r, std::array<int, 2>* a) { r->x[0] = (*r).at((*a).at(1)); }
"""
    result = port(waveport, "--single-source", files={"k.cu": text})
    assert [left["rule"] for left in result["left"]] == ["build-error"]
    assert (tmp_path / "k.cu").read_text().count("void k(") == 1


def test_a_port_that_would_break_nvidias_build_is_not_written(
    waveport, tmp_path, monkeypatch, no_emulation
):
    monkeypatch.setenv("CUDACXX", str(cuda_compiler().program))
    monkeypatch.setenv("ROCM_PATH", "/absent")
    text = "cudaEvent_t e;\nint error = cudaEventCreate(&e, 0);\n"
    monkeypatch.setattr(single_source, "guarded", lambda code, rewrites: rewrites)
    outcome = waveport("port", "--single-source", files={"k.cu": text})
    assert (outcome.status, (tmp_path / "k.cu").read_text()) == (1, text)
    assert "NVIDIA build: FAILED" in outcome.err


@pytest.mark.parametrize(
    "files", [{}, {"Makefile": "check:\n\t./a.out\n"}], ids=["inferred", "tests"]
)
def test_a_port_with_other_results_says_so_at_the_kernel(waveport, tmp_path, amd, files):
    text = """\
#ifdef __HIPCC__
#define STEP 2
#else
#define STEP 1
#endif
__global__ void advance(int* x) { x[threadIdx.x] += STEP; }
int main() {
  int *x, first = 0;
  cudaMalloc(&x, 256);
  cudaMemset(x, 0, 256);
  advance<<<1, 64>>>(x);
  cudaMemcpy(&first, x, 4, cudaMemcpyDeviceToHost);
  return first != 1;
}
"""
    files = {name: f"a.out: k.cu\n\tnvcc k.cu\n{rules}" for name, rules in files.items()}
    result = port(waveport, "--single-source", files={"k.cu": text, **files})
    assert result["verified"]["emulation"] == "failed", result
    assert ("tests of Makefile" in result["evidence"]["emulation"]) == bool(files)
    (left,) = result["left"]
    line = (tmp_path / "k.cu").read_text().split("\n")[left["line"] - 1]
    assert (left["rule"], "void advance" in line) == ("results-differ", True)


def test_a_fix_that_the_compiler_refuses_is_not_written(waveport, tmp_path, amd):
    text = "__global__ void k(int* x) { *x = __ldcs(x); }\n__device__ int ported_load;\n"
    outcome = waveport("scan", "--fix", files={"k.cu": text})
    assert "Not fixed: k.cu, as it draws a new error for AMD" in outcome.err
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_errors_that_the_build_had_before_are_not_left_for_a_person(waveport, amd, no_emulation):
    files = {
        "Makefile": "app: k.o main.o old.o\nk.o: k.cu\n\tnvcc -c k.cu\n"
        "%.o: %.cpp\n\tg++ -std=c++17 -Werror -c $<\n",
        "k.cu": "void clear(char* p) { memset(p, 0, 1); }\n",
        "main.cpp": "#include <cuda_runtime.h>\nint main() { cudaFree(0); }\n",
        "old.cpp": "std::uint8_t byte;\n",
    }
    result = port(waveport, "--single-source", files=files)
    assert (result["left"], result["verified"]["amd_build"]) == ([], "not-run")
    assert "same errors here without the edits" in result["evidence"]["amd_build"]
