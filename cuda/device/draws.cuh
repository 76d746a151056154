// The draws of random/counter.hpp, from cuRAND's Philox4x32-10. No generator state is kept.
#pragma once

#include "cuda/device/ops.cuh"
#include "random/sobol.hpp"
// It includes nothing of what it needs, so it comes last.
#include <curand_philox4x32_x.h>

namespace pathfold {

class Draws {
 public:
  // A chunk never straddles a multiple of 2^32 calls, so the counter's top word is the same for the whole block.
  PATHFOLD_INLINE Draws(const Arguments& arguments, u64 first_of_chunk, int first_factor = 0)
      : keys_(arguments.keys),
        sobol_table_(arguments.sobol_table),
        first_factor_word_(arguments.first_factor_word + first_factor),
        of_fours_(first_of_chunk / kPathsPerCall, threadIdx.x * kLanes / kPathsPerCall),
        of_eights_(first_of_chunk / kNormalsPerCall, threadIdx.x * kLanes / kNormalsPerCall) {}

  // For the round that begins this many paths into the chunk.
  PATHFOLD_INLINE Draws after(u32 paths) const {
    Draws later = *this;
    later.of_fours_.low += paths / kPathsPerCall;
    later.of_eights_.low += paths / kNormalsPerCall;
    return later;
  }

  PATHFOLD_INLINE Lanes uniform(int step, int factor) const {
    return by_fours([&](Call call, Real* out) {
      const uint4 word = words(step, factor, call);
      out[0] = open_fraction(word.x);
      out[1] = open_fraction(word.y);
      out[2] = open_fraction(word.z);
      out[3] = open_fraction(word.w);
    });
  }

  // slope z + offset, which costs no more than z.
  PATHFOLD_INLINE Lanes normal(int step, int factor, Real slope = 1, Real offset = 0) const {
    const uint4 word = words(step, factor, of_eights_);
    // A thread with fewer than eight paths shares the call with its neighbours.
    const bool is_second = kLanes < kNormalsPerCall && (threadIdx.x & kPathsPerCall / kLanes) != 0;
    const u32 of_pairs[] = {is_second ? word.z : word.x, is_second ? word.w : word.y, word.z, word.w};
    if constexpr (kLanes < kPathsPerCall) {
      const u32 mine = is_in_second_pair() ? of_pairs[1] : of_pairs[0];
      Real pair[2];
      box_muller(mine, mine * kAngleMultiplier, slope, offset, pair);
      return my_part_of(pair[0], pair[1]);
    } else {
      Lanes z;
#pragma unroll
      for (int i = 0; i < kLanes; i += 2) {
        box_muller(of_pairs[i / 2], of_pairs[i / 2] * kAngleMultiplier, slope, offset, z.on + i);
      }
      return z;
    }
  }

  PATHFOLD_INLINE Lanes sobol(int dimension) const {
    const u64 seed = u64{keys_[0].high} << 32 | keys_[0].low;
    const u64 key = scramble_key(seed, first_factor_word_, u64{of_fours_.high} << 32 | of_fours_.low, dimension);
    const u32* sums = sobol_table_ + dimension * kSobolWords;
    u32 of_thread = 0;
#pragma unroll
    for (int digit = 1; digit < kSobolDigits; ++digit) of_thread ^= __ldg(sums + sobol_slot(of_fours_.low, digit));
    const uint4 of_path = __ldg(reinterpret_cast<const uint4*>(sums));
    return by_fours([&](Call call, Real* out) {
      const u32 of_call = of_thread ^ __ldg(sums + sobol_slot(call.low, 0));
      out[0] = scrambled<Real>(of_call, key);
      out[1] = scrambled<Real>(of_call ^ of_path.y, key);
      out[2] = scrambled<Real>(of_call ^ of_path.z, key);
      out[3] = scrambled<Real>(of_call ^ of_path.w, key);
    });
  }

 private:
  // The number of a Philox call.
  struct Call {
    u32 low;
    u32 high;

    PATHFOLD_INLINE Call(u64 of_block, u32 within)
        : low(static_cast<u32>(of_block) + within), high(static_cast<u32>(of_block >> 32)) {}
  };

  // For a thread with one or two of a call's four paths.
  static PATHFOLD_INLINE bool is_in_second_pair() { return (threadIdx.x * kLanes & 2) != 0; }
  static PATHFOLD_INLINE Lanes my_part_of(Real first, Real second) {
    return by_lane([&](int i) { return ((threadIdx.x * kLanes + i) & 1) != 0 ? second : first; });
  }

  template <class Fill>
  PATHFOLD_INLINE Lanes by_fours(Fill fill) const {
    if constexpr (kLanes < kPathsPerCall) {
      Real four[kPathsPerCall];
      fill(of_fours_, four);
      return my_part_of(is_in_second_pair() ? four[2] : four[0], is_in_second_pair() ? four[3] : four[1]);
    } else {
      Lanes lanes;
      Call call = of_fours_;
#pragma unroll
      for (int i = 0; i < kLanes; i += kPathsPerCall, ++call.low) fill(call, lanes.on + i);
      return lanes;
    }
  }

  PATHFOLD_INLINE uint4 words(int step, int factor, Call call) const {
    uint4 counter{call.low, static_cast<u32>(step), call.high, first_factor_word_ + factor};
#pragma unroll
    for (int round = 0; round < kPhiloxRounds; ++round) {
      counter = _philox4x32round(counter, uint2{keys_[round].low, keys_[round].high});
    }
    return counter;
  }

  const PhiloxKey* keys_;
  const u32* sobol_table_;
  u32 first_factor_word_;
  Call of_fours_;
  Call of_eights_;
};

}  // namespace pathfold
