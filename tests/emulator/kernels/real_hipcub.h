// hipCUB's own block and warp primitives, with the built-ins that they need beyond the emulator's.
#define __hip_assert assert

#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>

#include <cstring>
#include <iterator>

int __builtin_amdgcn_ds_permute(int, int);
unsigned __bitinsert_u32(unsigned, unsigned, unsigned, unsigned);
template <class T, unsigned count> struct HIP_vector_type { T data[count]; };
int hipGetStreamDeviceId(hipStream_t);
hipError_t hipStreamGetDevice(hipStream_t, int*);
#define hipDevice_t int
#define hipErrorInvalidHandle hipErrorInvalidValue
#define hipMemcpyWithStream hipMemcpyAsync

#include <hipcub/block/block_discontinuity.hpp>
#include <hipcub/block/block_exchange.hpp>
#include <hipcub/block/block_load.hpp>
#include <hipcub/block/block_radix_sort.hpp>
#include <hipcub/block/block_raking_layout.hpp>
#include <hipcub/block/block_reduce.hpp>
#include <hipcub/block/block_scan.hpp>
#include <hipcub/block/block_store.hpp>
#include <hipcub/util_ptx.hpp>
#include <hipcub/warp/warp_reduce.hpp>
#include <hipcub/warp/warp_scan.hpp>
