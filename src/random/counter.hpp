// Which Philox4x32-10 words a draw comes from. A draw is a pure function of (seed, purpose, path, step, factor).
#pragma once

#include "core/portable.hpp"

namespace pathfold {

// Different purposes never share a draw.
enum class Purpose : u32 { pricing = 0, pilot, training, dual_outer, dual_inner, levels, rounding };

struct Stream {
  u64 seed = 0;
  Purpose purpose = Purpose::pricing;
};

// One Philox call serves four consecutive paths, so even a one-step, one-factor job wastes no word.
// Uniforms: path 4g + i has u = (word i + 1/2) / 2^32.
// Normals (Box-Muller): with r = sqrt(-2 log u) from word 0 and the angle 2 pi u from word 1, paths 4g and 4g + 1 have
// r cos and r sin; words 2 and 3 serve the other two. So |z| <= sqrt(66 log 2) = 6.76.
constexpr int kPathsPerCall = 4;
constexpr int kFactorBits = 24;

constexpr int kPhiloxRounds = 10;

struct alignas(8) PhiloxKey {
  u32 low;
  u32 high;
};

PATHFOLD_PORTABLE PhiloxKey round_key(u64 seed, u32 round) {
  return {static_cast<u32>(seed) + round * 0x9E3779B9, static_cast<u32>(seed >> 32) + round * 0xBB67AE85};
}

// The counter is (step, factor_word, low and high half of path / 4), and the key is the seed. In cuRAND's terms that
// is curand_init(seed, path / 4, 4 * (step + 2^32 * factor_word)).
PATHFOLD_PORTABLE u32 factor_word(Purpose purpose, u32 factor) {
  return (static_cast<u32>(purpose) << kFactorBits) | factor;
}

}  // namespace pathfold
