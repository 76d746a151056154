// What the host hands to a kernel, shared by host and device.
#pragma once

#include "core/portable.hpp"
#include "random/counter.hpp"

namespace pathfold {

// A block simulates one chunk, round by round. With eight paths to a thread, not four, it has half as many threads.
constexpr int kBlockThreads = 128;
constexpr int kWarpThreads = 32;
// The first constants travel in the arguments, where an instruction reads them at no cost.
constexpr int kInlineConstants = 256;
// The places of the first tables that a kernel looks up in are arguments too, so grids of any size share its code.
constexpr int kMovableTables = 8;

struct TablePlace {
  int offset;  // among the constants
  int size;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no std::array

// For the logarithm, exponential and Box-Muller's angle in double precision.
struct alignas(16) MathTables {
  static constexpr int kLogBits = 7;
  // The high word of the lowest mantissa, about 1 / sqrt(2), chosen so that 1 is the centre of a bin.
  static constexpr int kLogStart = 0x3fe6b000;
  static constexpr int kExpBits = 4;
  static constexpr int kTurnBits = 8;

  struct alignas(16) LogBin {
    double inverse;    // of the bin's centre
    double logarithm;  // of 1 / inverse
  };
  struct alignas(16) Turn {
    double cosine;  // of the centre of one of 256 equal angles
    double sine;
  };
  Turn turns[1 << kTurnBits];
  LogBin log_bins[1 << kLogBits];
  double powers_of_two[1 << kExpBits];  // 2^(i / 16); one for each pair of shared-memory banks
};

template <class Real>
struct ScaledCentring {
  Real scale;
  Real offset;  // -shift * scale
};

template <class Real>
struct LaunchArguments {
  PhiloxKey keys[kPhiloxRounds];  // worked out here, or a kernel would do it on every step
  u64 first_path;
  u64 end_path;
  u32 first_factor_word;
  int rounds;  // of a chunk
  int steps;
  int outputs;
  const Real* constants;
  const Real* table;
  const MathTables* math;
  const u32* sobol_table;
  const ScaledCentring<Real>* centring;
  i64* sums;     // [output][power][word]
  Real* values;  // [output][path], when sampling
  TablePlace tables[kMovableTables];
  Real inline_constants[kInlineConstants];
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace pathfold
