#pragma once
using half = __half;
using half2 = __half2;

// HIP's native pair, which AMD branches use to spell a __half2.
struct _Float16_2 : __half2 {
  using __half2::__half2;
};
