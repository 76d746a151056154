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

// One Philox call serves consecutive paths, so even a one-step, one-factor job wastes no word.
// Uniforms: path 4g + i has u = (word i + 1/2) / 2^32 of call g.
// Normals (Box-Muller): word i of call g gives r = sqrt(-2 log u), and the word times kAngleMultiplier, modulo 2^32,
// gives the angle 2 pi u. Paths 8g + 2i and 8g + 2i + 1 have r cos and r sin. So |z| <= sqrt(66 log 2) = 6.76.
constexpr int kPathsPerCall = 4;
constexpr int kNormalsPerCall = 8;
// Over 2^32, its continued fraction has no term above 3. So the pairs of radius and angle are a lattice of 2^32 points
// that covers the square about as evenly as any can.
constexpr u32 kAngleMultiplier = 0x9E3778C1;
constexpr int kFactorBits = 24;

constexpr int kPhiloxRounds = 10;

struct alignas(8) PhiloxKey {
  u32 low;
  u32 high;
};

PATHFOLD_PORTABLE PhiloxKey round_key(u64 seed, u32 round) {
  return {static_cast<u32>(seed) + round * 0x9E3779B9, static_cast<u32>(seed >> 32) + round * 0xBB67AE85};
}

// The counter is (low half of the call's number g, step, high half of g, factor_word), and the key is the seed. The
// first round multiplies words 0 and 2, so in this order five of the twenty products are the same on every step or
// thread.
PATHFOLD_PORTABLE u32 factor_word(Purpose purpose, u32 factor) {
  return (static_cast<u32>(purpose) << kFactorBits) | factor;
}

}  // namespace pathfold
