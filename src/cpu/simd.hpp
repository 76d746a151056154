// The loops over one tile of paths, compiled for several instruction sets and chosen at run time.
#pragma once

#include <array>
#include <string>

#include "core/exact_layout.hpp"
#include "program/ops.hpp"
#include "random/counter.hpp"

namespace pathfold {

// A dozen values of a tile fit in the first-level cache.
constexpr int kTilePaths = 256;
constexpr int kTileCalls = kTilePaths / kPathsPerCall;

// A tile holds word 0 of each Philox call, then word 1 and so on, which spares all shuffling.
constexpr int lane_of(int path) { return path % kPathsPerCall * kTileCalls + path / kPathsPerCall; }

struct TileCounter {
  u64 seed = 0;
  const PhiloxKey* keys = nullptr;  // by round; a loop would otherwise work them out on every call
  u64 first_path = 0;               // a multiple of kTilePaths
  u32 step = 0;
  u32 factor_word = 0;
};

// Tiles are aligned for any vector. The results are the same bits on all instruction sets that fuse multiply-adds.
template <class Real>
struct TileLoops {
  using Map = void (*)(Real* out, const Real* a, const Real* b, const Real* c);

  // By operation, then by a mask whose bit i says that operand i is one number instead of a tile.
  std::array<std::array<Map, 8>, static_cast<int>(Op::literal)> map{};
  void (*normal)(Real* out, const TileCounter& counter) = nullptr;
  void (*uniform)(Real* out, const TileCounter& counter) = nullptr;
  void (*sobol)(Real* out, const TileCounter& counter, const u32* table, int dimension) = nullptr;
  bool (*any)(const Real* condition) = nullptr;
  // out = the sum over `count` consecutive tiles, each times its weight.
  void (*combine)(Real* out, const Real* weights, const Real* tiles, int count) = nullptr;
  // Adds values times weight to sums, which need no alignment.
  void (*add_scaled)(Real* sums, const Real* values, Real weight) = nullptr;
  void (*lookup)(Real* out, const Real* table, int size, const Real* index) = nullptr;
  // Adds the sums of the powers of (value - shift) * scale to the kMoments totals.
  void (*add_powers)(double* totals, const Real* values, Real shift, Real scale) = nullptr;
};

struct SimdTarget {
  std::string name;
  TileLoops<float> in_single;
  TileLoops<double> in_double;
};

// For the best instruction set that this processor has.
SimdTarget choose_simd_target();

}  // namespace pathfold
