// A block sums one chunk in a fixed order, and adds the result to exact accumulators.
#pragma once

#include "core/exact_layout.hpp"
#include "cuda/device/draws.cuh"

namespace pathfold {

constexpr int kWarps = kPathThreads / kWarpThreads;
static_assert(kMoments == 4, "the exchange in WarpSums deals out four sums");

PATHFOLD_INLINE void add_atomically(i64* word, i64 amount) {
  atomicAdd(reinterpret_cast<unsigned long long*>(word), static_cast<unsigned long long>(amount));
}

struct PowerSums {
  Real of[kMoments] = {};

  PATHFOLD_INLINE void add(const Lanes& x) {
    if constexpr (kLanes < 4) of[0] += kLanes == 1 ? x.on[0] : x.on[0] + x.on[kLanes - 1];
#pragma unroll
    for (int i = 0; i + 3 < kLanes; i += 4) of[0] += (x.on[i] + x.on[i + 1]) + (x.on[i + 2] + x.on[i + 3]);
#pragma unroll
    for (int i = 0; i < kLanes; ++i) {
      const Real square = x.on[i] * x.on[i];
      of[1] += square;
      of[2] = fma(square, x.on[i], of[2]);
      of[3] = fma(square, square, of[3]);
    }
  }
};

// One output's sums over a chunk, in shared memory. A barrier belongs before `add_to`.
struct WarpSums {
  Real by_warp[kWarps][kMoments];

  // Every thread of the block must call it. It may add to what its warp has gathered before.
  PATHFOLD_INLINE void gather(const PowerSums& mine, bool adds = false) {
    constexpr u32 kWholeWarp = 0xffffffff;
    // Two exchanges leave thread t with only power t % 4, so a warp needs 6 shuffles instead of 20.
    const auto exchange = [](Real lower, Real upper, int bit) {
      const bool keeps_upper = (threadIdx.x & bit) != 0;
      return (keeps_upper ? upper : lower) + __shfl_xor_sync(kWholeWarp, keeps_upper ? lower : upper, bit);
    };
    const Real of_first_two = exchange(mine.of[0], mine.of[1], 1);
    const Real of_last_two = exchange(mine.of[2], mine.of[3], 1);
    Real sum = exchange(of_first_two, of_last_two, 2);
#pragma unroll
    for (int bit = kMoments; bit < kWarpThreads; bit *= 2) sum += __shfl_xor_sync(kWholeWarp, sum, bit);
    if (threadIdx.x % kWarpThreads >= kMoments) return;
    Real& kept = by_warp[threadIdx.x / kWarpThreads][threadIdx.x % kWarpThreads];
    kept = adds ? kept + sum : sum;
  }

  PATHFOLD_INLINE void add_to(i64* output_words, int moment) const {
    double total = 0;
    for (int warp = 0; warp < kWarps; ++warp) total += by_warp[warp][moment];
    i64* words = output_words + moment * kSumWords;
    add_exactly(total, [words](int word, i64 amount) { add_atomically(words + word, amount); });
  }
};

__device__ __noinline__ void add_block_sums(PowerSums mine, i64* output_words) {
  __shared__ WarpSums sums;
  sums.gather(mine);
  __syncthreads();
  if (threadIdx.x < kMoments) sums.add_to(output_words, static_cast<int>(threadIdx.x));
  __syncthreads();
}

// A few outputs stay in registers over the rounds of a chunk. Of more than that, the first `shared` stay in shared
// memory, and the rest are summed round by round, at two barriers each.
template <int held, int shared = 0>
class SumSink {
 public:
  PATHFOLD_INLINE SumSink(const Arguments& arguments, int first_output)
      : arguments_(arguments), first_output_(first_output) {
#pragma unroll
    for (int output = 0; output < held; ++output) centring_[output] = arguments.centring[first_output + output];
    if constexpr (shared > 0) {
      for (int i = static_cast<int>(threadIdx.x); i < shared_count(); i += kPathThreads) shared_sums()[i] = {};
      __syncthreads();
    }
  }

  PATHFOLD_INLINE void begin_round(int paths_left) { paths_left_ = paths_left; }

  PATHFOLD_INLINE void tally(int output, const Lanes& values, Real factor) {
    const ScaledCentring<Real> centring = held > 0 ? centring_[output] : arguments_.centring[first_output_ + output];
    Lanes centred = each<op::multiply_add>(values, factor * centring.scale, centring.offset);
    if (paths_left_ < kRound) {
      hardware::keep_branch();
#pragma unroll
      for (int i = 0; i < kLanes; ++i) {
        if (static_cast<int>(threadIdx.x) * kLanes + i >= paths_left_) centred.on[i] = 0;
      }
    }
    if constexpr (held > 0) {
      sums_[output].add(centred);
    } else {
      PowerSums sums;
      sums.add(centred);
      output < shared ? shared_sums()[output].gather(sums, true) : add_block_sums(sums, words_of(output));
    }
  }

  PATHFOLD_INLINE const PowerSums& first_sums() const { return sums_[0]; }

  PATHFOLD_INLINE void end_chunk() {
#pragma unroll
    for (int output = 0; output < held; ++output) add_block_sums(sums_[output], words_of(output));
    if constexpr (shared > 0) {
      __syncthreads();
      for (int i = static_cast<int>(threadIdx.x); i < shared_count() * kMoments; i += kPathThreads)
        shared_sums()[i / kMoments].add_to(words_of(i / kMoments), i % kMoments);
    }
  }

 private:
  static PATHFOLD_INLINE WarpSums* shared_sums() {
    __shared__ WarpSums sums[shared > 0 ? shared : 1];
    return sums;
  }
  PATHFOLD_INLINE int shared_count() const { return ::min(shared, arguments_.outputs); }

  PATHFOLD_INLINE i64* words_of(int output) const {
    return arguments_.sums + static_cast<i64>(first_output_ + output) * kOutputWords;
  }

  const Arguments& arguments_;
  int first_output_;
  int paths_left_ = 0;
  ScaledCentring<Real> centring_[held > 0 ? held : 1];
  PowerSums sums_[held > 0 ? held : 1];
};

}  // namespace pathfold
