// Converts a file of floats to every narrow format, and every bit pattern of each back to float.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <hip/hip_fp8.h>

template <class Narrow> void convert(const char* name, const float* values, size_t count) {
  FILE* file = fopen(name, "wb");
  for (unsigned bits = 0; bits < 1u << 8 * sizeof(Narrow); ++bits) {
    Narrow narrow;
    narrow.__x = bits;
    const float wide = narrow;
    fwrite(&wide, sizeof wide, 1, file);
  }
  for (size_t i = 0; i < count; ++i) {
    const float rounded = Narrow(values[i]);
    fwrite(&rounded, sizeof rounded, 1, file);
  }
  fclose(file);
}

int main(int, char** paths) {
  static float values[1 << 20];
  const size_t count = fread(values, sizeof(float), 1 << 20, fopen(paths[1], "rb"));
  convert<__half>(paths[2], values, count);
  convert<__hip_bfloat16>(paths[3], values, count);
  convert<__hip_fp8_e4m3>(paths[4], values, count);
  convert<__hip_fp8_e5m2>(paths[5], values, count);
  convert<__hip_fp8_e4m3_fnuz>(paths[6], values, count);
  convert<__hip_fp8_e5m2_fnuz>(paths[7], values, count);
}
