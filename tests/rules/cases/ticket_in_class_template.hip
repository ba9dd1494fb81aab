#include <hip/hip_runtime.h>
namespace graph {
template <int kGroup = 32>
class WarpQueue {
  int* counter_;
  int lane_;
 public:
  __device__ WarpQueue(int* c) : counter_(c), lane_(threadIdx.x % kGroup) {}
  __device__ int next() {
    int id = 0;
    if (lane_ == 0) id = atomicAdd(counter_, kGroup);
    return __shfl(id, 0) + lane_;  // expect: shuffle-no-width
  }
};
__global__ void visit(int* c, int* seen) { WarpQueue<> q(c); seen[q.next()] = 1; }
}
