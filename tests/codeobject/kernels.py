"""Kernels for the tests, and real compilers to build them. They need no HIP headers."""

import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.toolchain import ROCM

NEW_LLVM = ROCM / "llvm/bin"

PRELUDE = """
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define KERNEL extern "C" __global__ void
#define BOUNDS(n) __attribute__((amdgpu_flat_work_group_size(1, n)))
#define LANE __builtin_amdgcn_workitem_id_x()
typedef float float2 __attribute__((ext_vector_type(2)));
typedef float float4 __attribute__((ext_vector_type(4)));
typedef _Float16 half4 __attribute__((ext_vector_type(4)));
extern "C" int hipLaunchKernel(const void*, struct dim3, struct dim3, void**, unsigned long, void*);
struct dim3 { unsigned x, y, z; };
"""
PLAIN = """
KERNEL scale(float* x, float by) { x[LANE] = __builtin_amdgcn_exp2f(x[LANE]) * by; }
KERNEL reverse(float* x) {
  __shared__ float tile[256];
  tile[LANE] = x[LANE];
  __builtin_amdgcn_s_barrier();
  x[LANE] = tile[255 - LANE];
}
KERNEL publish(int* x) { x[LANE] = 1; __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); x[0] = x[99]; }
KERNEL lookup(int* x) { int table[999]; table[x[0]] = 1; x[1] = table[x[2]]; }
__device__ __attribute__((noinline)) float cube(float x) { return x * x * x; }
template <class T> __global__ void cubes(T* x) { x[LANE] = cube(x[LANE]); }
template __global__ void cubes<float>(float*);
"""
MATRIX = """
KERNEL matrix(half4* a, float4* c) {
  c[LANE] = __builtin_amdgcn_mfma_f32_16x16x16f16(a[LANE], a[LANE], c[LANE], 0, 0, 0);
}
"""
ONLY_GFX942 = """
KERNEL tf32(float2* a, float4* c) {
  c[LANE] = __builtin_amdgcn_mfma_f32_16x16x8_xf32(a[LANE], a[LANE], c[LANE], 0, 0, 0);
}
__device__ __attribute__((noinline)) float widen(int x)
{ return __builtin_amdgcn_cvt_f32_fp8(x, 0); }
KERNEL fp8(int* a, float* x) { x[LANE] = __builtin_amdgcn_cvt_f32_fp8(a[LANE], 0); }
KERNEL calls_fp8(int* a, float* x) { x[LANE] = widen(a[LANE]); }
KERNEL calls_anything(float (*f)(int), float* x) { x[LANE] = f(LANE); }
"""


def tool(name):
    """One of LLVM 19, from the system, or of LLVM 22."""
    found = shutil.which(name, path=NEW_LLVM) or shutil.which(name)
    return found or pytest.skip(f"{name} is missing: run .ci/install-toolchain and -binaries")


def run(*command, folder=None):
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@functools.cache
def compiled(source, *flags, release=19):
    """The output, and what the compiler said."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.hip").write_text(PRELUDE + source)
        bare = ["-nogpuinc", "-nogpulib", "-O2", "-fuse-cuid=none", "k.hip", "-c", "-o", "k"]
        said = run(tool(f"clang++-{release}"), *bare, *flags, folder=folder).stderr
        return Path(folder, "k").read_bytes(), said


def code_object(source=PLAIN, target="gfx942", release=19, flags=()):
    alone = ("--cuda-device-only", "--no-gpu-bundle-output", f"--offload-arch={target}")
    return compiled(source, *alone, *flags, release=release)[0]


def host_object(*flags, source=PLAIN):
    return compiled(source, "--offload-arch=gfx90a", "--offload-arch=gfx942", *flags)[0]


def bundle(*flags):
    return host_object("--cuda-device-only", *flags)
