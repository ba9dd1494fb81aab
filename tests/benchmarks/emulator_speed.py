"""Threads a second in the emulator, by CPU time: python tests/benchmarks/emulator_speed.py [OLD]

OLD is the `bot` folder of the first release, whose emulator then runs in turns with this one.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from waveport import emulator
from waveport.cache import cache_folder
from waveport.emulator import log

ROUNDS = 5
SOURCE = """
constexpr int BLOCKS = 1024, THREADS = 256;
#define INDEX (blockIdx.x * THREADS + threadIdx.x)

__global__ void scale(const float* x, float* y) { y[INDEX] = 2 * x[INDEX]; }

__global__ void broadcast(const float* x, float* y) { y[INDEX] = __shfl(x[INDEX], 0, 32); }

__global__ void shuffle_sum(const float* x, float* y) {
  float sum = x[INDEX];
  for (int offset = warpSize / 2; offset; offset /= 2) sum += __shfl_xor(sum, offset);
  if (threadIdx.x % warpSize == 0) atomicAdd(&y[blockIdx.x], sum);
}

__global__ void barrier_sum(const float* x, float* y) {
  __shared__ float sums[THREADS];
  sums[threadIdx.x] = x[INDEX];
  for (int half = THREADS / 2; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (!threadIdx.x) y[blockIdx.x] = sums[0];
}

__global__ void dot_of_64(const float* x, float* y) {
  float sum = 0;
  for (int k = 0; k < 64; ++k) sum += x[threadIdx.x + k] * x[blockIdx.x + k];
  y[INDEX] = sum;
}

double cpu_seconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

void measure(const char* name, void (*kernel)(const float*, float*), float* x, float* y) {
  double best = INFINITY;
  for (int run = 0; run < 3; ++run) {
    const double start = cpu_seconds();
    kernel<<<BLOCKS, THREADS>>>(x, y);
    best = fmin(best, cpu_seconds() - start);
  }
  printf("%s %g\\n", name, BLOCKS * THREADS / best / 1e6);
}

#define MEASURE(kernel) measure(#kernel, kernel, x, y);
int main() {
  float *x, *y;
  for (float** each : {&x, &y}) {
    cudaMalloc(each, 4 * BLOCKS * THREADS);
    cudaMemset(*each, 0, 4 * BLOCKS * THREADS);
  }
  MEASURE(scale) MEASURE(broadcast) MEASURE(shuffle_sum) MEASURE(barrier_sum) MEASURE(dot_of_64)
}
"""
BUILD_OLD = """
import sys
from pathlib import Path
from waveport.runner import emulator
source, program, cache = map(Path, sys.argv[2:])
built = emulator.build(source, program, wave=int(sys.argv[1]), cache=cache)
assert isinstance(built, emulator.Built), built
"""


def programs(wave, folder, old):
    """By name, each with its environment."""
    source, new, cache = folder / "speed.cu", folder / "new", cache_folder(folder)
    source.write_text(SOURCE)
    built = emulator.build(source, new, gpu=emulator.Gpu.of_width(wave), cache=cache)
    if not isinstance(built, emulator.Built):
        raise SystemExit(built)
    found = {"races on": (new, {}), "races off": (new, {log.RACES: "0"})}
    if old:
        command = [sys.executable, "-c", BUILD_OLD, str(wave), source, folder / "old", cache]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": old}, check=True)
        found["first release"] = (folder / "old", {})
    return found


def main(old=None):
    for wave in (32, 64):
        best = {}
        with tempfile.TemporaryDirectory() as folder:
            built = programs(wave, Path(folder), old)
            for name, (program, environment) in [*built.items()] * ROUNDS:
                done = subprocess.run(program, env=environment, capture_output=True, check=True)
                for kernel, rate in map(str.split, done.stdout.decode().splitlines()):
                    rates = best.setdefault(kernel, {})
                    rates[name] = max(rates.get(name, 0), float(rate))
        print(f"wave {wave}, millions of threads a second")
        for kernel, rates in best.items():
            print(f"  {kernel:12}", *(f"{name} {rate:6.2f} " for name, rate in rates.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
