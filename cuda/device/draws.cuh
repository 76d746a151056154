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

  PATHFOLD_INLINE Lanes sobol(int dimension) const {
    const u64 seed = u64{keys_[0].high} << 32 | keys_[0].low;
    const u64 key = scramble_key(seed, first_factor_word_, u64{call_high_} << 32 | call_low_, dimension);
    const u32* sums = sobol_table_ + dimension * kSobolWords;
    u32 of_call = 0;
#pragma unroll
    for (int digit = 0; digit < kSobolDigits; ++digit) of_call ^= __ldg(sums + sobol_slot(call_low_, digit));
    const uint4 of_path = __ldg(reinterpret_cast<const uint4*>(sums));
    const auto on = [&](u32 word) { return scrambled<Real>(of_call ^ word, key); };
    return {on(0), on(of_path.y), on(of_path.z), on(of_path.w)};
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
  const u32* sobol_table_;
  u32 first_factor_word_;
  u32 call_low_;
  u32 call_high_;
};

}  // namespace pathfold
