// Scrambled Sobol points. A coordinate is a pure function of (seed, purpose, path, dimension).
#pragma once

#include "random/counter.hpp"

namespace pathfold {

// Each run of 2^26 paths is the start of the sequence under a scramble of its own. That leaves six random bits below
// the finest stratum, so a word's 32 bits never show, however many paths there are.
constexpr int kSobolDigitBits = 6;
constexpr int kSobolDigits = 4;
constexpr int kSobolPointBits = 2 + kSobolDigits * kSobolDigitBits;

// A dimension's part of the table holds sums of direction numbers, with their bits reversed: one for each of a call's
// four paths, and then one for each value of each digit of the call's number.
constexpr int kSobolWords = kPathsPerCall + (kSobolDigits << kSobolDigitBits);

PATHFOLD_PORTABLE u32 sobol_slot(u32 call, int digit) {
  return kPathsPerCall + (digit << kSobolDigitBits) +
         ((call >> digit * kSobolDigitBits) & ((1 << kSobolDigitBits) - 1));
}

// The finaliser of Steele, Lea and Flood's SplitMix64.
PATHFOLD_PORTABLE u64 mix_bits(u64 x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

PATHFOLD_PORTABLE u64 scramble_key(u64 seed, u32 purpose_word, u64 call, int dimension) {
  constexpr u64 kGolden = 0x9E3779B97F4A7C15;
  const u64 run = call >> kSobolDigits * kSobolDigitBits;
  return mix_bits(mix_bits(mix_bits(mix_bits(seed + kGolden) + purpose_word) + run * kGolden) + dimension * kGolden);
}

PATHFOLD_PORTABLE u32 reverse_bits(u32 x) {
#ifdef __CUDA_ARCH__
  return __brev(x);
#else
  x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
  x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
  x = (x >> 4 & 0x0F0F0F0F) | (x & 0x0F0F0F0F) << 4;
  x = (x >> 8 & 0x00FF00FF) | (x & 0x00FF00FF) << 8;
  return x >> 16 | x << 16;
#endif
}

// Owen's nested scramble by a hash, after Laine and Karras, with Vegdahl's multipliers: a bit of the reversed word
// flips only with the bits below it. Adding half of the key makes each point uniform, whatever the other half does.
// Returns an odd multiple of 2^-32 in (-1, 1): twice the coordinate, less 2 from one half on. Both tails are then
// near zero, where a float keeps their digits.
template <class Number>
PATHFOLD_PORTABLE Number scrambled(u32 reversed, u64 key) {
  u32 x = reversed ^ reversed * 0x3D20ADEA;
  x = (x + static_cast<u32>(key)) * (static_cast<u32>(key >> 32) | 1);
  x ^= x * 0x05526C56;
  x ^= x * 0x53A22864;
  return static_cast<Number>(static_cast<int>(reverse_bits(x))) * Number(0x1p-31) + Number(0x1p-32);
}

}  // namespace pathfold
