#pragma once
namespace sparse {
struct Arch {
  enum { LOG_WARP_THREADS = 5,  // allow
         WARP_THREADS = 1 << LOG_WARP_THREADS,  // expect: warp-size-constant
         SMEM_BANKS = 32 };
};
}
