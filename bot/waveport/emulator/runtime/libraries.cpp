// What the models of cuBLAS and cuRAND need done quickly.

namespace waveport {

static double load(hipDataType type, const void* data, long long index) {
  switch (type) {
    case HIP_R_32F: return static_cast<const float*>(data)[index];
    case HIP_R_64F: return static_cast<const double*>(data)[index];
    case HIP_R_16F: return widen(static_cast<const uint16_t*>(data)[index], float16);
    case HIP_R_16BF: return widen(static_cast<const uint16_t*>(data)[index], bfloat16);
    case HIP_R_8I: return static_cast<const int8_t*>(data)[index];
    case HIP_R_32I: return static_cast<const int32_t*>(data)[index];
    default: not_emulated("a GEMM of this element type is not in the emulator");
  }
}

static void store(hipDataType type, void* data, long long index, double value) {
  if (type == HIP_R_32F) static_cast<float*>(data)[index] = value;
  else if (type == HIP_R_64F) static_cast<double*>(data)[index] = value;
  else if (type == HIP_R_32I) static_cast<int32_t*>(data)[index] = (long long)value;
  else static_cast<uint16_t*>(data)[index] = narrow(value, type == HIP_R_16F ? float16 : bfloat16);
}

// Row by row, from a matrix of `rows` by `columns` once it is transposed as it says.
static std::vector<double> unpacked(const Matrix& matrix, int rows, int columns) {
  std::vector<double> values(size_t(rows) * columns);
  if (values.empty()) return values;
  const long long down = matrix.transposed ? matrix.stride : 1, across = matrix.transposed ? 1 : matrix.stride;
  const hipDataType type = matrix.type;
  check_copy(matrix.data, ((rows - 1) * down + (columns - 1) * across + 1) * bytes_of(type), false);
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < columns; ++column)
      values[size_t(row) * columns + column] = load(type, matrix.data, row * down + column * across);
  return values;
}

bool gemm(int m, int n, int k, hipDataType scalars, const void* alpha, Matrix a, Matrix b,
          const void* beta, Matrix c) {
  if (m < 0 || n < 0 || k < 0 || c.stride < m || a.stride < (a.transposed ? k : m) ||
      b.stride < (b.transposed ? n : k))
    return false;
  b.transposed = !b.transposed;
  const auto left = unpacked(a, m, k), right = unpacked(b, n, k), before = unpacked(c, m, n);
  const double scale = load(scalars, alpha, 0), kept = load(scalars, beta, 0);
  for (long long row = 0; row < m; ++row)
    for (long long column = 0; column < n; ++column) {
      double sum = 0;
      for (int each = 0; each < k; ++each) sum += left[row * k + each] * right[column * k + each];
      sum = scale * sum + (kept ? kept * before[row * n + column] : 0);
      store(c.type, const_cast<void*>(c.data), row + column * c.stride, sum);
    }
  return true;
}

// XORWOW's five words change linearly, so a jump is a product of matrices over GF(2).
struct XorwowJump {
  uint32_t images[160][5];  // of each bit

  void apply(uint32_t* words) const {
    uint32_t sum[5] = {};
    for (int bit = 0; bit < 160; ++bit)
      if (words[bit / 32] >> bit % 32 & 1)
        for (int word = 0; word < 5; ++word) sum[word] ^= images[bit][word];
    memcpy(words, sum, sizeof sum);
  }
};

void skip_xorwow(uint32_t* words, unsigned long long count, int power) {
  auto& jumps = lasting<std::vector<XorwowJump>>();  // by 2^index steps
  if (jumps.empty()) {
    XorwowJump& step = jumps.emplace_back();
    for (int bit = 0; bit < 160; ++bit) {
      step.images[bit][bit / 32] = 1u << bit % 32;
      step_xorwow(step.images[bit]);
    }
  }
  for (; count; count >>= 1, ++power) {
    while (int(jumps.size()) <= power) {
      XorwowJump twice = jumps.back();
      for (auto& image : twice.images) jumps.back().apply(image);
      jumps.push_back(twice);
    }
    if (count & 1) jumps[power].apply(words);
  }
}

void step_xorwow(uint32_t* words) {
  const uint32_t oldest = words[0] ^ words[0] >> 2, newest = words[4];
  memmove(words, words + 1, 4 * sizeof *words);
  words[4] = newest ^ newest << 4 ^ oldest ^ oldest << 1;
}

void philox(const uint32_t* counter, unsigned long long seed, uint32_t* out) {
  uint32_t key[] = {uint32_t(seed), uint32_t(seed >> 32)};
  memcpy(out, counter, 16);
  for (int round = 0; round < 10; ++round, key[0] += 0x9e3779b9, key[1] += 0xbb67ae85) {
    const uint64_t low = 0xd2511f53ull * out[0], high = 0xcd9e8d57ull * out[2];
    const uint32_t next[] = {uint32_t(high >> 32) ^ out[1] ^ key[0], uint32_t(high),
                             uint32_t(low >> 32) ^ out[3] ^ key[1], uint32_t(low)};
    memcpy(out, next, 16);
  }
}

}  // namespace waveport
