// The draws of random/counter.hpp, from cuRAND's Philox4x32-10. No generator state is kept.
#pragma once

#include "cuda/device/ops.cuh"
// It includes nothing of what it needs, so it comes last.
#include <curand_philox4x32_x.h>

namespace pathfold {

class Draws {
 public:
  // A chunk never straddles a multiple of 2^32 calls, so the counter's top word is the same for the whole block.
  PATHFOLD_INLINE Draws(const Arguments& arguments, u64 first_of_chunk, int first_factor = 0)
      : keys_(arguments.keys),
        first_factor_word_(arguments.first_factor_word + first_factor),
        call_low_(static_cast<u32>(first_of_chunk / kPathsPerCall) + threadIdx.x),
        call_high_(static_cast<u32>(first_of_chunk / kPathsPerCall >> 32)) {}

  // For the round that begins this many paths into the chunk.
  PATHFOLD_INLINE Draws after(u32 paths) const {
    Draws later = *this;
    later.call_low_ += paths / kPathsPerCall;
    return later;
  }

  PATHFOLD_INLINE Lanes uniform(int step, int factor) const {
    const uint4 word = words(step, factor);
    return {open_fraction(word.x), open_fraction(word.y), open_fraction(word.z), open_fraction(word.w)};
  }

  PATHFOLD_INLINE Lanes normal(int step, int factor) const {
    const uint4 word = words(step, factor);
    Lanes z;
    box_muller(word.x, word.y, z.on[0], z.on[1]);
    box_muller(word.z, word.w, z.on[2], z.on[3]);
    return z;
  }

 private:
  PATHFOLD_INLINE uint4 words(int step, int factor) const {
    uint4 counter{static_cast<u32>(step), first_factor_word_ + factor, call_low_, call_high_};
#pragma unroll
    for (int round = 0; round < kPhiloxRounds; ++round) {
      counter = _philox4x32round(counter, uint2{keys_[round].low, keys_[round].high});
    }
    return counter;
  }

  const PhiloxKey* keys_;
  u32 first_factor_word_;
  u32 call_low_;
  u32 call_high_;
};

}  // namespace pathfold
