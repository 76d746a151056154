// Functions in double precision: small tables and short polynomials. Subnormal numbers count as zero.
#pragma once

#include "cuda/device/lanes.cuh"
#include "program/polynomials.hpp"

namespace pathfold {

constexpr double kLn2 = 0.6931471805599453;
constexpr double kLn2Rest = 2.3190468138462996e-17;
// Adding it leaves a rounded whole number in the low word.
constexpr double kRounder = 0x1.8p52;
constexpr int kHighMantissaBits = 20;
// (log(1 + r) - r) / r^2 for |r| <= 1/256, and (exp(r) - 1 - r) / r^2 for |r| <= log(2) / 32.
PATHFOLD_DOUBLES kLogRest[] = {-0.5, 0.33333333332293896, -0.24999999999090491, 0.20000272481609913,
                               -0.16666905088156186};
PATHFOLD_DOUBLES kExpRest[] = {0.5, 0.1666666666530169, 0.04166666666496045, 0.008333449701253456,
                               0.0013889034348599464};
// cos(2 pi t) and sin(2 pi t) / t in powers of t^2, for |t| <= 1/512.
PATHFOLD_DOUBLES kSmallTurnCos[] = {0.9999999999999999, -19.73920880147922, 64.93890503631728};
PATHFOLD_DOUBLES kSmallTurnSin[] = {6.283185307179586, -41.34170223977189, 81.60481036265767};

__shared__ MathTables math_tables;

PATHFOLD_INLINE void prepare_math(const Arguments& arguments) {
  for (u32 i = threadIdx.x; i < sizeof(MathTables) / sizeof(double); i += kPathThreads) {
    reinterpret_cast<double*>(&math_tables)[i] = reinterpret_cast<const double*>(arguments.math)[i];
  }
  __syncthreads();
}

// The plain functions hold only where the matching test at the end of this file does.
PATHFOLD_INLINE double plain_log(double x) {
  const int above_start = __double2hiint(x) - MathTables::kLogStart;
  const int exponent = above_start >> kHighMantissaBits;
  const int bin_index = (above_start >> (kHighMantissaBits - MathTables::kLogBits)) & ((1 << MathTables::kLogBits) - 1);
  const MathTables::LogBin bin = math_tables.log_bins[bin_index];
  const double mantissa = __hiloint2double(__double2hiint(x) - exponent * (1 << kHighMantissaBits), __double2loint(x));
  const double r = fma(mantissa, bin.inverse, -1.0);
  return fma(static_cast<double>(exponent), kLn2, bin.logarithm) + fma(r * r, polynomial(r, kLogRest), r);
}

PATHFOLD_INLINE double plain_exp(double x) {
  constexpr int kParts = 1 << MathTables::kExpBits;
  const double rounded = fma(x, kParts / kLn2, kRounder);
  const int parts = __double2loint(rounded);
  const double r = fma(rounded - kRounder, -kLn2Rest / kParts, fma(rounded - kRounder, -kLn2 / kParts, x));
  const double power = math_tables.powers_of_two[parts & (kParts - 1)];
  const double y = fma(power, fma(r * r, polynomial(r, kExpRest), r), power);
  return __hiloint2double(__double2hiint(y) + (parts >> MathTables::kExpBits) * (1 << kHighMantissaBits),
                          __double2loint(y));
}

PATHFOLD_INLINE double refine_sqrt(double x, double rough_inverse) {
  const double root = x * rough_inverse;
  const double error = fma(-root, rough_inverse, 1.0);
  return fma(root * error, fma(error, 0.375, 0.5), root);
}

PATHFOLD_INLINE double plain_reciprocal(double x) {
  const double rough = hardware::rough_reciprocal(x);
  const double error = fma(-x, rough, 1.0);
  return fma(rough, fma(error, error, error), rough);
}

// (word + 1/2) / 2^32, exactly.
PATHFOLD_INLINE double open_fraction(u32 word) {
  return __hiloint2double(0x41300000, static_cast<int>(word)) - (0x1p20 - 0x1p-33);
}

// Two values of slope z + offset.
PATHFOLD_INLINE void box_muller(u32 radius_word, u32 angle_word, double slope, double offset, double* pair) {
  const double squared = -2 * plain_log(open_fraction(radius_word));
  const double radius = slope * refine_sqrt(squared, hardware::rough_inverse_sqrt(squared));
  // The word's top bits pick an angle from the table, and the rest turn it a little further.
  constexpr int kRestBits = 32 - MathTables::kTurnBits;
  const MathTables::Turn turn = math_tables.turns[angle_word >> kRestBits];
  const double rest = __hiloint2double(0x41200000, static_cast<int>((angle_word & ((1U << kRestBits) - 1)) * 2 + 1)) -
                      (0x1p19 + 0.5 / (1 << MathTables::kTurnBits));
  const double along = radius * polynomial(rest * rest, kSmallTurnCos);
  const double across = radius * rest * polynomial(rest * rest, kSmallTurnSin);
  pair[0] = fma(along, turn.cosine, fma(-across, turn.sine, offset));
  pair[1] = fma(along, turn.sine, fma(across, turn.cosine, offset));
}

namespace op {

PATHFOLD_INLINE double abs(double a) { return ::fabs(a); }
PATHFOLD_INLINE double min(double a, double b) { return b < a || b != b ? b : a; }
PATHFOLD_INLINE double max(double a, double b) { return b > a || b != b ? b : a; }
// Zero is common, so it takes no branch. Subnormal numbers are returned as they are.
PATHFOLD_INLINE double sqrt(double a) {
  const double rough = hardware::rough_inverse_sqrt(a);
  const u32 size = static_cast<u32>(__double2hiint(rough)) << 1;
  return size == 0 || size == 0xffe00000 ? a : refine_sqrt(a, rough);
}
PATHFOLD_INLINE double tail_exponent(double a) {
  return polynomial(fma(min(max(a, -1), 7), 0.25, -0.75), kTailExponentDouble);
}

// These four are only what happens at the ends of the range; `each` below adds the plain functions.
PATHFOLD_INLINE double reciprocal(double a) { return hardware::rough_reciprocal(a); }
PATHFOLD_INLINE double exp(double a) { return a < 0 ? 0 : a * __hiloint2double(0x7ff00000, 0); }
PATHFOLD_INLINE double log(double a) { return hardware::log2(a < 0 ? -1 : static_cast<float>(a)); }
PATHFOLD_INLINE double log1p(double a) { return log(1 + a); }

}  // namespace op

// One rare branch serves all lanes, which leaves the compiler free to interleave them.
template <auto plain, auto is_plain, auto general>
PATHFOLD_INLINE Lanes each_with_fallback(const Lanes& a) {
  Lanes result = each<plain>(a);
  if (!on_all_lanes<is_plain>(a)) {
    hardware::keep_branch();
#pragma unroll
    for (int i = 0; i < kLanes; ++i) {
      if (!is_plain(a.on[i])) result.on[i] = general(a.on[i]);
    }
  }
  return result;
}

PATHFOLD_INLINE bool is_within_708(double x) { return fabsf(__int_as_float(__double2hiint(x))) < 0x1.0c4p2F; }
PATHFOLD_INLINE bool is_plain_positive(double x) {
  return static_cast<u32>(__double2hiint(x)) - 0x00100000 < 0x7fe00000;
}
// Both the number and its reciprocal are normal.
PATHFOLD_INLINE bool is_plain_size(double x) {
  return static_cast<u32>(__double2hiint(x)) * 2 - 0x00400000 < 0xff400000;
}
PATHFOLD_INLINE bool is_plain_after_adding_one(double x) { return is_plain_positive(1 + x); }

PATHFOLD_INLINE double plain_log1p(double x) {
  const double rounded = 1 + x;
  return fma(x - (rounded - 1), hardware::rough_reciprocal(rounded), plain_log(rounded));
}

template <>
PATHFOLD_INLINE Lanes each<op::reciprocal>(const Lanes& a) {
  return each_with_fallback<plain_reciprocal, is_plain_size, op::reciprocal>(a);
}
template <>
PATHFOLD_INLINE Lanes each<op::exp>(const Lanes& a) {
  return each_with_fallback<plain_exp, is_within_708, op::exp>(a);
}
template <>
PATHFOLD_INLINE Lanes each<op::log>(const Lanes& a) {
  return each_with_fallback<plain_log, is_plain_positive, op::log>(a);
}
template <>
PATHFOLD_INLINE Lanes each<op::log1p>(const Lanes& a) {
  return each_with_fallback<plain_log1p, is_plain_after_adding_one, op::log1p>(a);
}

}  // namespace pathfold
