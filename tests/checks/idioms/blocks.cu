// Ways in which real kernels share memory, with no warp barrier. Each reads x and writes y. With
// `flaw` at 0 it is sound, and any other value switches one mistake on.
constexpr int N = 512, T = 128, B = N / T, BINS = 16, SIDE = 16;

__device__ int partial[B], inclusive[B], state[B], lock, total;
__device__ unsigned ticket;
__device__ unsigned long long packed[B];

__device__ int block_sum(int value, int flaw = 0) {
  __shared__ int sums[T];
  const int t = threadIdx.x;
  sums[t] = value;
  __syncthreads();
  for (int half = T / 2; half; half /= 2) {
    if (t < half) sums[t] += sums[t + half];
    if (flaw != 1) __syncthreads();
  }
  const int sum = sums[0];
  if (flaw != 2) __syncthreads();
  return sum;
}

__device__ int own(const int* x) { return x[blockIdx.x * T + threadIdx.x]; }

__global__ void tree(const int* x, int* y, int flaw) {
  const int odd = block_sum(own(x) & 1, flaw), even = block_sum(own(x) & ~1, flaw);
  if (threadIdx.x == T - 1) atomicAdd(y, odd + even);
}

template <class Pointer> __device__ void fold(Pointer s, int t) {
  s[t] += s[t + 32];
  s[t] += s[t + 16];
  s[t] += s[t + 8];
  s[t] += s[t + 4];
  s[t] += s[t + 2];
  s[t] += s[t + 1];
}

__global__ void volatile_tail(const int* x, int* y, int flaw) {
  __shared__ int s[T];
  const int t = threadIdx.x;
  s[t] = own(x);
  __syncthreads();
  if (t < 64) s[t] += s[t + 64];
  if (flaw != 1) __syncthreads();
  if (t < 32) flaw == 2 ? fold<int*>(s, t) : fold<volatile int*>(s, t);
  if (!t) atomicAdd(y, s[0]);
}

__global__ void last_block(const int* x, int* y, int flaw) {
  __shared__ bool is_last;
  const int sum = block_sum(own(x));
  if (!threadIdx.x) {
    if (flaw != 3) partial[blockIdx.x] = sum;
    if (flaw == 2) __threadfence_block();
    else if (flaw != 1) __threadfence();
    is_last = atomicInc(&ticket, B) == B - 1;
    if (flaw == 3) partial[blockIdx.x] = sum;
  }
  if (flaw != 4) __syncthreads();
  if (flaw == 5 ? blockIdx.x != B - 1 : !is_last) return;
  if (threadIdx.x >= T - B) atomicAdd(y, partial[T - 1 - threadIdx.x]);
  if (threadIdx.x == 1) ticket = 0;
}

// As in CUDA's programming guide, where the partial sums are volatile.
__global__ void volatile_last_block(const int* x, int* y, int flaw) {
  __shared__ bool is_last;
  volatile int* sums = partial;
  const int sum = block_sum(own(x));
  if (!threadIdx.x) {
    sums[blockIdx.x] = sum;
    if (!flaw) __threadfence();
    is_last = atomicInc(&ticket, B) == B - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < B) atomicAdd(y, sums[threadIdx.x]);
}

__global__ void ticket_lock(const int* x, int* y, int flaw) {
  const int sum = block_sum(own(x));
  if (threadIdx.x) return;
  volatile int *turn = &lock, *result = y;
  const int mine = atomicAdd(&ticket, 1);
  while (flaw != 1 && *turn != mine) {}
  *result = *result + sum;
  if (flaw != 2) __threadfence();
  if (flaw != 1) *turn = mine + 1;
}

__device__ int block_scan(int value, int flaw = 0) {
  __shared__ int s[2][T];
  const int t = threadIdx.x;
  int in = 0;
  s[in][t] = value;
  for (int step = 1; step < T; step *= 2) {
    __syncthreads();
    const int out = flaw ? in : 1 - in;
    s[out][t] = s[in][t] + (t >= step ? s[in][t - step] : 0);
    in = out;
  }
  return s[in][t];
}

__global__ void look_back(const int* x, int* y, int flaw) {
  __shared__ int tile, before;
  if (!threadIdx.x) tile = atomicAdd(&ticket, 1);
  __syncthreads();
  const int at = tile * T + threadIdx.x, scanned = block_scan(x[at], flaw == 4);
  if (threadIdx.x == T - 1) {
    volatile int* states = state;
    partial[tile] = scanned;
    if (flaw != 1) __threadfence();
    states[tile] = 1;
    int sum = 0;
    for (int other = tile - 1, seen = 0; other >= 0 && seen != 2; --other) {
      while (!(seen = states[other])) {}
      sum += seen == 2 ? inclusive[other] : partial[other];
    }
    if (flaw == 2) states[tile] = 2;
    inclusive[tile] = sum + scanned;
    if (flaw != 1) __threadfence();
    if (flaw != 2) states[tile] = 2;
    before = sum;
  }
  if (flaw != 3) __syncthreads();
  y[at] = before + scanned;
}

// The flag and the value share a word, so no fence is needed.
__global__ void chained(const int* x, int* y, int flaw) {
  __shared__ int before;
  const int scanned = block_scan(own(x));
  if (threadIdx.x == T - 1) {
    unsigned long long word = 0;
    if (blockIdx.x && flaw) word = packed[blockIdx.x - 1];
    while (blockIdx.x && !flaw && !(word >> 32)) word = atomicAdd(&packed[blockIdx.x - 1], 0ull);
    before = int(word);
    atomicExch(&packed[blockIdx.x], 1ull << 32 | (before + scanned));
  }
  __syncthreads();
  y[blockIdx.x * T + threadIdx.x] = before + scanned;
}

__device__ unsigned long long peek(int tile) { return ((volatile unsigned long long*)packed)[tile]; }

// A warp looks back at a window of tiles.
__global__ void windowed(const int* x, int* y, int flaw) {
  __shared__ int tile, before;
  if (!threadIdx.x) tile = atomicAdd(&ticket, 1), before = 0;
  __syncthreads();
  const int at = tile * T + threadIdx.x, scanned = block_scan(x[at]);
  if (threadIdx.x == T - 1) ((volatile unsigned long long*)packed)[tile] = 1ull << 32 | scanned;
  if (threadIdx.x < 32) {
    unsigned long long word = 1ull << 32;
    do if (threadIdx.x < tile) word = peek(threadIdx.x);
    while (__any_sync(~0u, !(word >> 32)));
    atomicAdd(&before, int(word));
  }
  if (!flaw) __syncthreads();
  y[at] = before + scanned;
}

__global__ void spin_lock(const int* x, int* y, int flaw) {
  const int sum = block_sum(own(x));
  if (threadIdx.x) return;
  int* const mutex = flaw == 3 ? state + blockIdx.x % 2 : &lock;
  while (atomicCAS(mutex, 0, 1)) {}
  __threadfence();
  if (flaw == 2) atomicExch(mutex, 0);
  *y += sum;
  if (flaw == 4) __threadfence_block();
  else if (flaw != 1) __threadfence();
  if (flaw == 5) *mutex = 0;
  else if (flaw != 2) atomicExch(mutex, 0);
}

__global__ void lock_in_shared_memory(const int* x, int* y, int flaw) {
  __shared__ int mutex, sum;
  if (!threadIdx.x) mutex = sum = 0;
  __syncthreads();
  if (threadIdx.x % 64 == 0) {
    while (!flaw && atomicCAS(&mutex, 0, 1)) {}
    for (int each = 0; each < 64; ++each) sum += x[blockIdx.x * T + threadIdx.x + each];
    __threadfence_block();
    atomicExch(&mutex, 0);
  }
  __syncthreads();
  if (!threadIdx.x) atomicAdd(y, sum);
}

// One thread waits for a count that needs no fence, and clears it for the next launch.
__global__ void counter_reset(const int* x, int* y, int flaw) {
  atomicAdd(y, own(x));
  if (threadIdx.x) return;
  if (blockIdx.x < B - 1) return (void)atomicAdd(&total, 1);
  while (!flaw && atomicAdd(&total, 0) < B - 1) {}
  total = 0;
}

__global__ void histogram(const int* x, int* y, int flaw) {
  __shared__ int bins[BINS];
  const int t = threadIdx.x;
  if (t < BINS) bins[t] = 0;
  if (flaw == 5 && !blockIdx.x && t < BINS) y[t] = 0;
  if (flaw != 1) __syncthreads();
  if (flaw == 3) ++bins[own(x)];
  else atomicAdd(&bins[own(x)], 1);
  if (flaw != 2) __syncthreads();
  if (t >= BINS) return;
  if (flaw == 4) y[t] += bins[t];
  else if (flaw == 6) atomicAdd_block(&y[t], bins[t]);
  else atomicAdd(&y[t], bins[t]);
}

// Neighbouring threads own the bytes of one word.
__global__ void byte_counters(const int* x, int* y, int flaw) {
  __shared__ unsigned char counts[BINS][T];
  const int t = threadIdx.x, column = t % 32 * 4 + t / 32;
  for (int bin = 0; bin < BINS; ++bin) counts[bin][column] = 0;
  ++counts[own(x)][column];
  if (!flaw) __syncthreads();
  for (int each = 0; t >= T - BINS && each < T; ++each) atomicAdd(&y[T - 1 - t], counts[T - 1 - t][each]);
}

// y is x times its transpose, where x has SIDE rows. A thread has two elements of y.
constexpr int K = N / SIDE, STEP = T / SIDE;

__device__ int dot(const int (*tile)[STEP], int element) {
  int sum = 0;
  for (int k = 0; k < STEP; ++k) sum += tile[element / SIDE][k] * tile[element % SIDE][k];
  return sum;
}

__device__ void load(int (*tile)[STEP], const int* x, int step) {
  tile[threadIdx.x / STEP][threadIdx.x % STEP] = x[threadIdx.x / STEP * K + step * STEP + threadIdx.x % STEP];
}

__global__ void double_buffer(const int* x, int* y, int flaw) {
  __shared__ int tiles[2][SIDE][STEP];
  if (blockIdx.x >= 2) return;
  const int element = blockIdx.x * T + threadIdx.x;
  load(tiles[0], x, 0);
  for (int step = 0; step < K / STEP; ++step) {
    if (flaw != 1 || !step) __syncthreads();
    if (flaw == 2) y[element] += dot(tiles[0], element);
    if (step + 1 < K / STEP) load(tiles[flaw == 2 ? 0 : (step + 1) % 2], x, step + 1);
    if (flaw != 2) y[element] += dot(tiles[step % 2], element);
  }
}

// The slices of K take turns, as with CUTLASS's semaphore.
__global__ void split_k(const int* x, int* y, int flaw) {
  __shared__ int tile[SIDE][STEP];
  load(tile, x, blockIdx.x);
  for (int turn = -1; __syncthreads_and(turn != blockIdx.x);)
    if (!threadIdx.x) turn = flaw == 1 ? blockIdx.x : *(volatile int*)&lock;
  for (int element = threadIdx.x; element < SIDE * SIDE; element += T) y[element] += dot(tile, element);
  if (flaw != 2) __syncthreads();
  if (!threadIdx.x) __atomic_store_n(&lock, blockIdx.x + 1, flaw == 3 ? __ATOMIC_RELAXED : __ATOMIC_RELEASE);
}
