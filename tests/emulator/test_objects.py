import subprocess

import pytest

from waveport.cache import cache_home
from waveport.emulator import Built, Gpu
from waveport.emulator.objects import compile_object, shared_runtime

pytestmark = pytest.mark.compiler

GPU = Gpu.of_width(64)
KERNELS = """
#ifdef __HIP_DEVICE_COMPILE__
#define PASS 2
#else
#define PASS 1
#endif
int launches = 40;
struct Registered { Registered() { ++launches; } } registered;
__device__ int pass() { return PASS; }
inline int compiled_for_a_gpu() { return 1; }
__global__ void here(int* out) { out[0] = 10 * PASS + compiled_for_a_gpu(); }
void count() { ++launches; }
"""
CALLER = """
__device__ int pass();
__global__ void here(int*);
__global__ void there(int* out) { out[1] = pass(); }
void launch(int* host) {
  int* out;
  cudaMalloc(&out, 8);
  here<<<1, 1>>>(out);
  there<<<1, 1>>>(out);
  cudaMemcpy(host, out, 8, cudaMemcpyDeviceToHost);
}
"""
MAIN = """
#include <stdio.h>
extern int launches;
void launch(int*), count();
inline int compiled_for_a_gpu() { return 0; }
int main() {
  int got[2];
  launch(got);
  count();
  printf("%d %d %d %d", got[0], got[1], launches, compiled_for_a_gpu());
}
"""


def test_objects_link_as_a_gpu_compilers_do(tmp_path):
    """Kernels and device functions keep the device's pass, and a variable exists once."""
    (tmp_path / "main.cpp").write_text(MAIN)
    for name, code in (("kernels", KERNELS), ("caller", CALLER)):
        (tmp_path / f"{name}.cu").write_text(code)
        built = compile_object(
            tmp_path / f"{name}.cu",
            tmp_path / f"{name}.o",
            gpu=GPU,
            cache=cache_home(),
            includes=(),
            forced_includes=(),
            defines={},
            relocatable=True,
        )
        assert isinstance(built, Built), built
    _, runtime = shared_runtime(GPU, cache_home())
    linking = ["g++", "main.cpp", "caller.o", "kernels.o", runtime.runtime, "-pthread"]
    subprocess.run(linking, cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out") == b"21 2 42 0"
