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

// A tile holds the first of each four paths, then the second and so on, which spares all shuffling of draws.
constexpr int lane_of(int path) { return path % kPathsPerCall * kTileCalls + path / kPathsPerCall; }

struct TileCounter {
  u64 seed = 0;
  const PhiloxKey* keys = nullptr;  // by round; a loop would otherwise work them out on every call
  u64 first_path = 0;               // a multiple of kTilePaths
  u32 step = 0;
  u32 factor_word = 0;
};

// A draw z gives slope z + offset, which is then added to the tile `base`, if there is one.
template <class Real>
struct DrawLine {
  Real slope = 1;
  Real offset = 0;
  const Real* base = nullptr;
};

// Tiles are aligned for any vector. Instruction sets agree to rounding.
template <class Real>
struct TileLoops {
  using Map = void (*)(Real* out, const Real* a, const Real* b, const Real* c);

  // By operation, then by a mask whose bit i says that operand i is one number instead of a tile.
  // Under `exp`, the masks 0b010 and 0b110 have exp(a) b + c.
  std::array<std::array<Map, 8>, static_cast<int>(Op::literal)> map{};
  void (*normal)(Real* out, const TileCounter& counter, const DrawLine<Real>& line) = nullptr;
  void (*uniform)(Real* out, const TileCounter& counter) = nullptr;
  void (*sobol)(Real* out, const TileCounter& counter, const u32* table, int dimension) = nullptr;
  bool (*any)(const Real* condition) = nullptr;
  // out = the sum over `count` consecutive tiles, each times its weight.
  void (*combine)(Real* out, const Real* weights, const Real* tiles, int count) = nullptr;
  // Adds values times weight to sums, which need no alignment.
  void (*add_scaled)(Real* sums, const Real* values, Real weight) = nullptr;
  // The coefficients come highest first.
  void (*polynomial)(Real* out, const Real* x, const Real* coefficients, int degree) = nullptr;
  void (*lookup)(Real* out, const Real* table, int size, const Real* index) = nullptr;
  // Adds the sums of the powers of (value - shift) * scale to the kMoments totals.
  void (*add_powers)(double* totals, const Real* values, Real shift, Real scale) = nullptr;
  Real (*total)(const Real* values) = nullptr;
  Real (*total_of_products)(const Real* a, const Real* b) = nullptr;
};

struct SimdTarget {
  std::string name;
  TileLoops<float> in_single;
  TileLoops<double> in_double;
};

// For the best instruction set that this processor has.
SimdTarget choose_simd_target();

}  // namespace pathfold
