// The policies of Thrust's GPU back ends. Streams mean nothing to the serial one.
#pragma once

THRUST_NAMESPACE_BEGIN
namespace waveport_policies {

struct policy : system::cpp::execution_policy<policy> {
  policy on(hipStream_t) const { return {}; }
  template <class Allocator> policy operator()(Allocator&&) const { return {}; }
};
inline const policy par, par_nosync;

}  // namespace waveport_policies

namespace hip = waveport_policies;
// Thrust's own code names libcu++ as ::cuda.
namespace cuda {
using namespace waveport_policies;
}
THRUST_NAMESPACE_END
