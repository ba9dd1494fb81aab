import codecs
import os
import shutil

import pytest

from tests.emulator.programs import INSTALLATIONS, build, build_text, clean, run
from waveport import emulator
from waveport.emulator import BuildFailed, Fault, NotEmulated, installation

pytestmark = pytest.mark.compiler

VENDORS = """
#if defined(__HIP_PLATFORM_AMD__) && defined(__HIPCC__) && !defined(__CUDACC__)
#define VENDOR "amd"
#elif defined(__HIP_PLATFORM_NVIDIA__)
#define VENDOR "hip-on-nvidia"
#elif defined(__CUDACC__)
#define VENDOR "nvidia"
#endif
__global__ void k() { printf(VENDOR " %d", warpSize); }
int main() { k<<<1, 1>>>(); }
"""

PASSES = """
#include <string>
#ifdef __GFX9__
constexpr int WIDTH = 64;
#else
constexpr int WIDTH = 32;
#endif
std::string constructed(100, 'x');
__constant__ int factor;
__host__ __device__ int width() { return WIDTH; }
static __global__ void k() { printf("device %d, ", width() * factor); }
template <int> __global__ void sized() {}
int main(int count, char**) {
  const int one = 1;
  cudaMemcpyToSymbol(factor, &one, sizeof one);
  k<<<1, 1>>>();
  printf("host %d", width());
  if (count > 1) sized<WIDTH><<<1, 1>>>();
}
"""


@pytest.mark.parametrize(
    ("wave", "hip", "printed"),
    [(32, False, "nvidia 32"), (32, True, "hip-on-nvidia 32"), (64, False, "amd 64")],
)
def test_the_width_chooses_the_vendors_branches(tmp_path, wave, hip, printed):
    assert run(build_text(VENDORS, tmp_path, wave, hip=hip)) == clean(printed)


def test_launchers_see_the_host_pass_and_kernels_the_device_pass(tmp_path):
    program = build_text(PASSES, tmp_path)

    assert run(program) == clean("device 64, host 32")
    stopped = run(program, "sized").stopped
    assert isinstance(stopped, Fault)
    assert "a kernel that the device pass did not build" in stopped.reason


@pytest.mark.parametrize(("newer", "printed"), [('asm("exit;");', "plain\n"), ("", "newest\n")])
def test_an_older_architecture_is_taken_only_to_avoid_ptx(tmp_path, newer, printed):
    source = f"""
        __global__ void k() {{
        #if __CUDA_ARCH__ >= 800
          {newer}
          puts("newest");
        #else
          puts("plain");
        #endif
        }}
        int main() {{ k<<<1, 1>>>(); }}
    """
    assert run(build_text(source, tmp_path, 32)) == clean(printed)


@pytest.mark.parametrize("otherwise", ["", "__trap();"])
def test_a_stub_for_older_architectures_is_not_taken_for_the_kernel(tmp_path, otherwise):
    source = f"""
        __global__ void k() {{
        #if __CUDA_ARCH__ >= 800
          asm("exit;");
        #else
          {otherwise}
        #endif
        }}
        int main() {{ k<<<1, 1>>>(); }}
    """
    stopped = run(build_text(source, tmp_path, 32)).stopped
    assert stopped == NotEmulated("k.cu:4: inline assembly, such as PTX, cannot be emulated: exit;")


@pytest.mark.parametrize(
    ("on_amd", "outcome"),
    [
        ("return __lane_id();", clean("0")),
        ("return threadIdx.x % 64;", None),
        ("assert(false);", None),
    ],
)
def test_amds_branch_stands_in_for_ptx_unless_it_counts_on_64_lanes(tmp_path, on_amd, outcome):
    source = f"""
        __device__ int lane() {{
        #ifdef __HIP_PLATFORM_AMD__
          {on_amd}
        #else
          int lane; asm("mov.u32 %0, %%warpid;" : "=r"(lane)); return lane;
        #endif
        }}
        __global__ void k() {{ printf("%d", lane()); }}
        int main() {{ k<<<1, 1>>>(); }}
    """
    ran = run(build_text(source, tmp_path, 32))
    assert ran == outcome if outcome else isinstance(ran.stopped, NotEmulated)


def test_hip_that_refuses_nvidia_is_not_emulated_at_wave_32(tmp_path):
    source = "#ifndef __HIP_PLATFORM_AMD__\n#error AMD only\n#endif"
    assert isinstance(build_text(source, tmp_path, 32, hip=True), NotEmulated)


@pytest.mark.parametrize(
    ("first_line", "wave", "hip", "printed"),
    [
        ("#ifdef USE_ROCM\n#endif", 64, False, "33"),
        ("#ifndef USE_ROCM\n#define SYNC __syncwarp()\n#endif", 64, False, "race"),
        ("", 32, True, "33"),
        ("", 32, False, "race"),
    ],
)
def test_code_for_amd_with_no_warp_barrier_may_count_on_lockstep(
    tmp_path, first_line, wave, hip, printed
):
    source = f"""{first_line}
        __global__ void k() {{
          __shared__ int slots[32], last;
          const int t = threadIdx.x;
          slots[t] = 1;
          int sum = 0;
          for (int pass = 0; pass < 2; ++pass) {{
            for (int i = 0; i < 16; ++i) sum += slots[i];
            if (t == 31) last = pass;
            sum += last;
          }}
          if (!t) printf(sum == 33 ? "33" : "race");
        }}
        int main() {{ k<<<1, 32>>>(); }}
    """
    assert run(build_text(source, tmp_path, wave, hip=hip)) == clean(printed)


def test_errors_keep_their_lines_after_every_kind_of_rewriting(tmp_path):
    source = """__global__ void __launch_bounds__(
        64) k(int) {
      __shared__ float a[2],
        b[2];
      asm("exit;"
          :);
    }
    int main() {
      k
        <<<1,
           1>>>
        (1);
      misspelt();
    }"""
    failed = build_text(source, tmp_path)
    assert isinstance(failed, BuildFailed)
    assert f"{tmp_path / 'k.cu'}:13:7: error: 'misspelt' was not declared" in failed.output


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ('#include "mine.h"', "mine.h: No such file"),
        ('#include "cuda_helpers.h"', "cuda_helpers.h: No such file"),
        ("extern int absent; int main() { return absent; }", "absent is declared but never"),
        ("__global__ void k() { __shared__ int a[", "error"),
        ("int main() { k<<<1, 1; }}}", "error"),
    ],
)
def test_a_mistake_in_the_code_is_a_failed_build(tmp_path, source, error):
    failed = build_text(source, tmp_path)
    assert isinstance(failed, BuildFailed)
    assert error in failed.output


def test_a_function_of_another_file_matters_only_when_it_is_called(tmp_path):
    source = "void fail(int); int main(int count, char**) { if (count > 1) fail(1); }"
    program = build_text(source, tmp_path)

    assert run(program) == clean()
    reason = "it calls fail(int), which its source does not define"
    assert run(program, "fail").stopped == NotEmulated(reason)


def test_the_kernel_of_a_pytorch_extension_runs_without_pytorch(tmp_path):
    source = """
        #include <torch/extension.h>
        template <class T> __global__ void k(T x) { printf("%d", x); }
        torch::Tensor forward(torch::Tensor x) {
          AT_DISPATCH_FLOATING_TYPES(x.type(), "k", [&] { k<<<1, 1>>>(x.data_ptr<scalar_t>()); });
          return x;
        }
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward); }
        int main() { k<<<1, 1>>>(7); }
    """
    assert run(build_text(source, tmp_path)) == clean("7")


def test_a_file_as_users_save_it_with_its_includes_and_macros(tmp_path):
    folder = tmp_path / "dé jà"
    (folder / "include").mkdir(parents=True)
    (folder / "include/value.cuh").write_bytes(b"// caf\xe9\r\n#define VALUE (1'000 + T)\r\n")
    source = codecs.BOM_UTF8 + (
        b'#include "value.cuh"\r\n__global__ void k() {\r\n\t__shared__ int a;\r\n'
        b'\tassert(false); __shfl_sync(2ull, 1, 0); printf("%d", VALUE);\r\n}\r\n'
        b"int main() { k<<<1, 1>>>(); }"
    )

    defines = {"T": "2", "NDEBUG": "1"}
    built = build_text(source, folder, includes=[folder / "include"], defines=defines)

    assert run(built) == clean("1002")
    assert built.depends_on == (folder / "k.cu", folder / "include/value.cuh")


def test_without_gxx_nothing_is_emulated(tmp_path, monkeypatch):
    with_gxx = emulator.identity()
    monkeypatch.setenv("PATH", str(tmp_path))

    outcome = build_text("int main() {}", tmp_path)

    assert outcome == NotEmulated("the emulator needs g++, and there is none on PATH")
    assert emulator.identity() != with_gxx


def test_a_compiler_that_reorders_code_fails_the_self_test(tmp_path, monkeypatch):
    run(build_text("int main() {}", tmp_path))
    installed = f"emulator-{emulator.identity()}"
    untested = shutil.ignore_patterns("self-test*", "*32*")
    shutil.copytree(INSTALLATIONS / installed, tmp_path / installed, ignore=untested)
    optimising = tmp_path / "g++"
    optimising.write_text(
        f'#!/bin/sh\ncase "$*" in *" -S "*) set -- "$@" -O2;; esac\nexec {shutil.which("g++")} "$@"'
    )
    optimising.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    outcome = build(installation.PACKAGE / "self_test.cu", tmp_path, 64, cache=tmp_path)

    assert isinstance(outcome, NotEmulated)
    assert "self-test failed" in outcome.reason


def test_a_type_that_a_model_lacks_stops_only_the_kernel_that_uses_it(tmp_path):
    source = """#include <cub/cub.cuh>
        __global__ void lacking() { cub::BlockRunLengthDecode<int, 64, 1, 1> decode; }
        __global__ void k() { printf("ran"); }
        int main() { k<<<1, 1>>>(); lacking<<<1, 1>>>(); }
    """
    ran = run(build_text(source, tmp_path))

    assert (ran.printed, "this part of CUB" in ran.stopped.reason) == ("ran", True)


ODD_HEADS = """
#include <cudnn.h>
struct { cudnnHandle_t unused; } handles = {0};
struct RNG {
  int seed, lane;
  __device__ RNG(int x): seed(x), lane{0} { asm("mov.u32 %0, %%laneid;" : "=r"(lane)); }
};
template <int N, std::enable_if_t<N < 64, int> = 0> __device__ int lane() { return RNG(N).lane; }
extern "C" __global__ void SUM() {
  __shared__ __typeof__(lane<1>()) lanes[2];
  lanes[threadIdx.x] = lane<1>();
  __syncthreads();
  if (!threadIdx.x) printf("%d", lanes[1]);
}
int main() { SUM<<<1, 2>>>(); }
"""


def test_functions_are_found_whatever_their_heads(tmp_path):
    assert run(build_text(ODD_HEADS, tmp_path, 32)) == clean("1")
