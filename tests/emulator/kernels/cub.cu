// Prints what each of CUB's block and warp primitives defines. It builds with hipCUB's headers too.
#include <hipcub/hipcub.hpp>

constexpr int THREADS = 192, ITEMS = 3, ALL = THREADS * ITEMS, W = warpSize;
__device__ int in[ALL], out[ALL];

// Not commutative, as in a selective scan.
struct Affine {
  __device__ int2 operator()(int2 a, int2 b) const { return {a.x * b.x % 101, (a.y * b.x + b.y) % 101}; }
};

struct RunningSum {
  int total;
  __device__ int operator()(int more) { return std::exchange(total, total + more); }
};

struct Case {
  Case(const char* name, void (*kernel)(), int threads) {
    for (int i = 0; i < ALL; ++i) in[i] = (i * i * 31 + i * 7 + 3) % 97 - 40, out[i] = 0;
    kernel<<<1, threads>>>();
    printf("%s", name);
    for (int value : out) printf(" %d", value);
    puts("");
  }
};

#define CASE_OF(threads, name, ...)                                                 \
  using Of_##name = __VA_ARGS__;                                                    \
  __device__ void body_##name(int t, int (&x)[ITEMS], int (&y)[ITEMS], Of_##name it); \
  __global__ void name() {                                                          \
    __shared__ Of_##name::TempStorage storage;                                      \
    const int t = threadIdx.x;                                                      \
    int x[ITEMS], y[ITEMS] = {};                                                    \
    for (int i = 0; i < ITEMS; ++i) x[i] = in[t * ITEMS + i];                       \
    body_##name(t, x, y, Of_##name(storage));                                       \
    for (int i = 0; i < ITEMS; ++i) if (y[i]) out[t * ITEMS + i] = y[i];            \
  }                                                                                 \
  Case case_##name(#name, name, threads);                                           \
  __device__ void body_##name(int t, int (&x)[ITEMS], int (&y)[ITEMS], Of_##name it)
#define CASE(...) CASE_OF(THREADS, __VA_ARGS__)

using namespace hipcub;

CASE(load_direct, BlockLoad<int, THREADS, ITEMS>) { it.Load(in + 1, y, 100, -7); }
CASE(load_striped, BlockLoad<int, THREADS, ITEMS, BLOCK_LOAD_STRIPED>) { it.Load(in, y); }
CASE(load_warp_transposed, BlockLoad<int, THREADS, ITEMS, BLOCK_LOAD_WARP_TRANSPOSE>) { it.Load(in, y, 400, 9); }
CASE(store_striped, BlockStore<int, THREADS, ITEMS, BLOCK_STORE_STRIPED>) { it.Store(out, x, 500); }
CASE(store_warp_transposed, BlockStore<int, THREADS, ITEMS, BLOCK_STORE_WARP_TRANSPOSE>) { it.Store(out, x, 301); }

CASE(sum, BlockReduce<int, THREADS>) { y[0] = it.Sum(x) * !t; }
CASE(some_of_a_maximum, BlockReduce<int, THREADS>) { y[0] = it.Reduce(x[0] + t, Max(), 70) * !t; }
CASE_OF(48, sum_of_a_small_block, BlockReduce<int, 48>) { y[0] = it.Sum(x[0]) * !t; }
CASE(first_maximum, BlockReduce<KeyValuePair<int, int>, THREADS>) { y[0] = it.Reduce({t, x[0]}, ArgMax()).key * !t; }

CASE(exclusive_sum, BlockScan<int, THREADS>) { it.ExclusiveSum(x[0], y[0], y[1]); }
CASE(inclusive_sums, BlockScan<int, THREADS, BLOCK_SCAN_WARP_SCANS>) { it.InclusiveSum(x, y); }
CASE(exclusive_maxima, BlockScan<int, THREADS>) { it.ExclusiveScan(x, y, -20, Max()); }
CASE(sums_after_a_prefix, BlockScan<int, THREADS>) {
  RunningSum prefix{1000};
  it.ExclusiveSum(x, x, prefix);
  __syncthreads();
  it.InclusiveSum(x, y, prefix);
}
CASE(scan_in_order, BlockScan<int2, THREADS, BLOCK_SCAN_WARP_SCANS>) {
  int2 pairs[] = {{x[0] + 41, x[1] + 41}, {x[1] + 41, x[2] + 41}};
  it.InclusiveScan(pairs, pairs, Affine());
  y[0] = pairs[0].y, y[1] = pairs[1].y;
}

CASE(to_striped, BlockExchange<int, THREADS, ITEMS>) { it.BlockedToStriped(x, y); }
CASE(to_warp_striped, BlockExchange<int, THREADS, ITEMS>) { it.BlockedToWarpStriped(x, y); }
CASE(heads, BlockDiscontinuity<int, THREADS>) {
  for (int& each : x) each /= 30;
  it.FlagHeads(y, x, Inequality());
}
CASE(sort_pairs, BlockRadixSort<int, THREADS, ITEMS, int>) {
  for (int i = 0; i < ITEMS; ++i) y[i] = t * ITEMS + i;
  it.SortDescendingBlockedToStriped(x, y);
}

CASE(warp_sum, WarpReduce<int>) { y[0] = it.Sum(x[0]) * !(t % W); }
CASE(some_of_a_logical_warp, WarpReduce<int, 16>) { y[0] = it.Sum(x[0], 11) * !(t % 16); }
CASE(segmented_sum, WarpReduce<int>) { y[0] = it.HeadSegmentedSum(x[0], t % W % 5 == 0) * !(t % W % 5); }
CASE(warp_scan, WarpScan<int>) { it.ExclusiveSum(x[0], y[0], y[1]), y[2] = it.Broadcast(x[1], 3); }
CASE(logical_warp_scan, WarpScan<int, 8>) { it.InclusiveScan(x[0], y[0], Max()); }
CASE(shuffles, WarpScan<int>) {
  y[0] = ShuffleIndex<16>(x[0], 5, WarpMask<16>(LaneId() / 16));
  y[1] = ShuffleDown<W>(x[0], 2, W - 1, WarpMask<W>(0));
  y[2] = BlockRakingLayout<int, THREADS>::SEGMENT_LENGTH * 100 + LaneId();
}

int main() {}
