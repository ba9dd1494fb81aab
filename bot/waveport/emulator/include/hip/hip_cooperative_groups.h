// Blocks, tiles and coalesced groups, with their reductions and scans.
#pragma once

namespace cooperative_groups {

// Some lanes of one wave, or the whole block.
class thread_group {
 public:
  explicit thread_group(waveport::Lanes members = 0) : members_(members) {}

  unsigned size() const { return members_ ? __popcll(members_) : blockDim.x * blockDim.y * blockDim.z; }
  unsigned num_threads() const { return size(); }
  unsigned thread_rank() const {
    return members_ ? __popcll(members_ & __lanemask_lt()) : waveport::thread_rank;
  }
  bool is_valid() const { return true; }
  void sync() const { members_ ? waveport::meet_fence(mask()) : __syncthreads(); }

  // The members of this thread's part, when the group is cut into parts of `count` threads.
  WAVEPORT_STEP waveport::Lanes part(unsigned count) const {
    if (count > warpSize) waveport::not_emulated("a cooperative-group tile is larger than a wave");
    waveport::Lanes rest = members_ ? members_ : waveport::Ballot(-1), part = 0;
    const unsigned own = __popcll(rest & __lanemask_lt()) / count;
    for (unsigned rank = 0; rest; ++rank, rest &= rest - 1)
      if (rank / count == own) part |= rest & -rest;
    return part;
  }

 protected:
  // Of 32 bits: NVIDIA waits for the members, and AMD checks nothing.
  waveport::Mask mask() const { return {members_, sizeof(unsigned)}; }

  waveport::Lanes members_;
};

struct thread_block : thread_group {
  static void sync() { __syncthreads(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

struct grid_group {
  static size_t num_blocks() { return size_t(gridDim.x) * gridDim.y * gridDim.z; }
  static size_t block_rank() { return (size_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
  static size_t size() { return num_blocks() * thread_block().size(); }
  static size_t num_threads() { return size(); }
  static size_t thread_rank() { return block_rank() * thread_block().size() + waveport::thread_rank; }
  static dim3 block_index() { return blockIdx; }
  static dim3 group_dim() { return gridDim; }
  static dim3 dim_blocks() { return gridDim; }
  static bool is_valid() { return true; }
  template <class = void> static void sync() {
    if (num_blocks() > 1) waveport::not_emulated("a grid-wide barrier needs all blocks to run together");
    __syncthreads();
  }
};

class coalesced_group : public thread_group {
 public:
  explicit coalesced_group(waveport::Lanes members, unsigned meta_rank = 0, unsigned meta_size = 1)
      : thread_group(members), meta_rank_(meta_rank), meta_size_(meta_size) {}
  coalesced_group(const thread_group& parent, unsigned count)
      : coalesced_group(parent.part(count), parent.thread_rank() / count,
                        (parent.size() + count - 1) / count) {}

  unsigned meta_group_rank() const { return meta_rank_; }
  unsigned meta_group_size() const { return meta_size_; }

  template <class T> T shfl(T value, unsigned rank) const { return from(value, rank % size()); }
  template <class T> T shfl_up(T value, unsigned by) const { return from(value, thread_rank() - by); }
  template <class T> T shfl_down(T value, unsigned by) const { return from(value, thread_rank() + by); }
  template <class T> T shfl_xor(T value, unsigned bits) const { return from(value, thread_rank() ^ bits); }

  waveport::Ballot ballot(int aye) const { return by_rank(waveport::meet_vote(mask(), aye).ayes); }
  int any(int aye) const { return ballot(aye) != 0; }
  int all(int aye) const { return !ballot(!aye); }

  template <class T> waveport::Lanes lanes_matching(T value) const {
    return waveport::match(mask(), value, members_).ayes;
  }
  template <class T> waveport::Ballot match_any(T value) const { return by_rank(lanes_matching(value)); }
  template <class T> waveport::Ballot match_all(T value, int& agreed) const {
    return by_rank(waveport::unanimous(waveport::match(mask(), value, members_), &agreed));
  }

 private:
  template <class T> WAVEPORT_STEP T from(T value, unsigned rank) const {
    const int source = rank < size() ? __fns64(members_, 0, rank + 1) : waveport::lane;
    waveport::meet_shuffle(mask(), &value, sizeof value, waveport::Shuffle::index, source, warpSize);
    return value;
  }

  WAVEPORT_STEP waveport::Ballot by_rank(waveport::Lanes lanes) const {
    waveport::Lanes packed = 0, rest = members_;
    for (unsigned rank = 0; rest; ++rank, rest &= rest - 1)
      if (lanes & rest & -rest) packed |= waveport::Lanes(1) << rank;
    return packed;
  }

  unsigned meta_rank_, meta_size_;
};

template <unsigned count, class Parent = void> struct thread_block_tile;

template <unsigned count> struct thread_block_tile<count, void> : coalesced_group {
  static_assert(count && !(count & (count - 1)), "a tile's size must be a power of two");
  explicit thread_block_tile(const thread_group& parent) : coalesced_group(parent, count) {}
  static constexpr unsigned size() { return count; }
  static constexpr unsigned num_threads() { return count; }
};

template <unsigned count, class Parent> struct thread_block_tile : thread_block_tile<count, void> {
  using thread_block_tile<count, void>::thread_block_tile;
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
inline thread_block_tile<1> this_thread() { return thread_block_tile<1>(this_thread_block()); }

template <unsigned count, class Parent>
thread_block_tile<count, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<count, Parent>(parent);
}
inline coalesced_group tiled_partition(const thread_group& parent, unsigned count) {
  return {parent, count};
}
template <class Label> coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  return coalesced_group(parent.lanes_matching(label));
}
inline coalesced_group binary_partition(const coalesced_group& parent, bool side) {
  return labeled_partition(parent, side);
}

template <class Group> void sync(const Group& group) { group.sync(); }
template <class Group, class Function, class... Arguments>
void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (!group.thread_rank()) function(std::forward<Arguments>(arguments)...);
}
template <class Group> auto group_size(const Group& group) { return group.size(); }
template <class Group> auto thread_rank(const Group& group) { return group.thread_rank(); }

#define WAVEPORT_COMBINER(name, result)                    \
  template <class T> struct name {                         \
    T operator()(T a, T b) const { return result; }        \
  };
WAVEPORT_COMBINER(plus, a + b)
WAVEPORT_COMBINER(less, b < a ? b : a)
WAVEPORT_COMBINER(greater, a < b ? b : a)
WAVEPORT_COMBINER(bit_and, a & b)
WAVEPORT_COMBINER(bit_or, a | b)
WAVEPORT_COMBINER(bit_xor, a ^ b)

template <class T, class Combine = plus<T>>
T inclusive_scan(const coalesced_group& group, T value, Combine combine = {}) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T before = group.shfl_up(value, distance);
    if (group.thread_rank() >= distance) value = combine(before, value);
  }
  return value;
}

template <class T, class Combine = plus<T>>
T exclusive_scan(const coalesced_group& group, T value, Combine combine = {}) {
  const T before = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() ? before : T{};
}

template <class T, class Combine> T reduce(const coalesced_group& group, T value, Combine combine) {
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

}  // namespace cooperative_groups
