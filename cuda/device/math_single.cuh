// Functions in single precision, on the special-function unit.
#pragma once

#include "cuda/device/lanes.cuh"
#include "program/polynomials.hpp"

namespace pathfold {

constexpr float kLn2 = 0.6931471805599453F;
constexpr float kSqrt2Ln2 = 1.1774100225154747F;
constexpr float kLog2E = 1.4426950408889634F;
constexpr float kLog1pSeries[] = {1, -1.0F / 2, 1.0F / 3, -1.0F / 4, 1.0F / 5};

PATHFOLD_INLINE void prepare_math(const Arguments& /*arguments*/) {}

// (word + 1/2) / 2^32; the largest words round to 1.
PATHFOLD_INLINE float fraction(u32 word) { return fma(static_cast<float>(word), 0x1p-32F, 0x1p-33F); }
PATHFOLD_INLINE float open_fraction(u32 word) { return fminf(fraction(word), 1 - 0x1p-24F); }

// Two values of slope z + offset.
PATHFOLD_INLINE void box_muller(u32 radius_word, u32 angle_word, float slope, float offset, float* pair) {
  const float radius = hardware::sqrt(hardware::abs(hardware::log2(fraction(radius_word)))) * (slope * kSqrt2Ln2);
  // As a signed number the word gives an angle within pi of zero, where the unit is most accurate.
  const float angle = static_cast<float>(static_cast<int>(angle_word)) * (6.283185307179586F * 0x1p-32F);
  pair[0] = fma(radius, hardware::cos(angle), offset);
  pair[1] = fma(radius, hardware::sin(angle), offset);
}

namespace op {

PATHFOLD_INLINE float abs(float a) { return hardware::abs(a); }
PATHFOLD_INLINE float min(float a, float b) { return hardware::min(a, b); }
PATHFOLD_INLINE float max(float a, float b) { return hardware::max(a, b); }
PATHFOLD_INLINE float reciprocal(float a) { return hardware::reciprocal(a); }
PATHFOLD_INLINE float sqrt(float a) { return hardware::sqrt(a); }
PATHFOLD_INLINE float exp(float a) { return hardware::exp2(a * kLog2E); }
PATHFOLD_INLINE float log(float a) { return hardware::log2(a) * kLn2; }
// The unit's error near 1 is absolute, so small arguments take the series.
PATHFOLD_INLINE float log1p(float a) { return fabsf(a) < 0.0625F ? a * polynomial(a, kLog1pSeries) : log(1 + a); }
PATHFOLD_INLINE float tail_exponent(float a) {
  return polynomial(hardware::saturated_fma(a, 0.125F, 0.125F), kTailExponentSingle);
}

}  // namespace op
}  // namespace pathfold
