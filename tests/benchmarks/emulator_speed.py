"""Threads a second in the emulator, by CPU time: python tests/benchmarks/emulator_speed.py"""

import subprocess
import tempfile
import time
from pathlib import Path

from waveport import emulator

SOURCE = """
constexpr int THREADS = 256;
float x[BLOCKS * THREADS], y[BLOCKS * THREADS];
#define INDEX (blockIdx.x * THREADS + threadIdx.x)

__global__ void scale() { y[INDEX] = 2 * x[INDEX]; }

__global__ void broadcast() { y[INDEX] = __shfl(x[INDEX], 0, 32); }

__global__ void shuffle_sum() {
  float sum = x[INDEX];
  for (int offset = warpSize / 2; offset; offset /= 2) sum += __shfl_xor(sum, offset);
  if (threadIdx.x % warpSize == 0) atomicAdd(&y[blockIdx.x], sum);
}

__global__ void barrier_sum() {
  __shared__ float sums[THREADS];
  sums[threadIdx.x] = x[INDEX];
  for (int half = THREADS / 2; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (!threadIdx.x) y[blockIdx.x] = sums[0];
}

__global__ void dot_of_64() {
  float sum = 0;
  for (int k = 0; k < 64; ++k) sum += x[threadIdx.x + k] * x[blockIdx.x + k];
  y[INDEX] = sum;
}

double cpu_seconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

void measure(const char* name, void (*kernel)()) {
  double best = INFINITY;
  for (int run = 0; run < 5; ++run) {
    const double start = cpu_seconds();
    kernel<<<BLOCKS, THREADS>>>();
    best = fmin(best, cpu_seconds() - start);
  }
  printf("  %-12s %6.1f M threads/s\\n", name, BLOCKS * THREADS / best / 1e6);
}

#define MEASURE(kernel) measure(#kernel, kernel);
int main() {
  MEASURE(scale) MEASURE(broadcast) MEASURE(shuffle_sum) MEASURE(barrier_sum) MEASURE(dot_of_64)
}
"""


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = folder / "speed.cu"
        source.write_text(SOURCE)
        for wave, portable in ((32, False), (64, False), (64, True)):
            seconds = []
            for _ in range(2):
                started = time.monotonic()
                built = emulator.build(
                    source,
                    folder / "speed",
                    gpu=emulator.Gpu.of_width(wave),
                    cache=folder,
                    defines={"BLOCKS": "32" if portable else "1024"},
                    portable_switch=portable,
                )
                seconds.append(time.monotonic() - started)
            if not isinstance(built, emulator.Built):
                raise SystemExit(built)
            switch = "portable" if portable else "default"
            builds = f"first build {seconds[0]:.1f} s, next {seconds[1]:.1f} s"
            print(f"wave {wave}, {switch} switch: {builds}", flush=True)
            subprocess.run([built.program], check=True, stderr=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
