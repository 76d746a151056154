#include "cpu/column_simd.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "exec/backend.hpp"

// These add build time and no speed, or have vectors of no fixed size.
#define HWY_DISABLED_TARGETS (HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/column_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pathfold::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array drops a vector's attributes
struct VectorColumnLoops {
  using D = hn::ScalableTag<double>;
  using V = hn::Vec<D>;
  static constexpr int kLanes = hn::MaxLanes(D());
  static constexpr int kPaths = kRoundPaths;
  // A dot product is added up in this many parts, whatever the width of the vectors.
  static constexpr int kParts = 16;
  // So many columns times so many share their loads, and fit the registers.
  static constexpr int kBlock = HWY_TARGET <= HWY_AVX3 ? 4 : 3;

  static HWY_INLINE V at(const double* column, int path) { return hn::LoadU(D(), column + path); }

  static void multiply(double* out, const double* a, const double* b) {
    for (int i = 0; i < kPaths; i += kLanes) hn::StoreU(hn::Mul(at(a, i), at(b, i)), D(), out + i);
  }

  static void add_multiple(double* out, double factor, const double* a) {
    for (int i = 0; i < kPaths; i += kLanes) {
      hn::StoreU(hn::Add(at(out, i), hn::Mul(hn::Set(D(), factor), at(a, i))), D(), out + i);
    }
  }

  static void focus(double* out, const double* weights) {
    for (int i = 0; i < kPaths; i += kLanes) {
      hn::StoreU(hn::Div(at(weights, i), hn::Add(hn::Set(D(), 1), hn::Abs(at(out, i)))), D(), out + i);
    }
  }

  static void settle(double* values, const double* gain, const double* stopped, const double* rest) {
    for (int i = 0; i < kPaths; i += kLanes) {
      const V held = hn::Sub(at(values, i), at(rest, i));
      hn::StoreU(hn::IfThenElse(hn::Gt(at(gain, i), hn::Zero(D())), at(stopped, i), held), D(), values + i);
    }
  }

  static int count_zeros(const double* a) {
    std::size_t zeros = 0;
    for (int i = 0; i < kPaths; i += kLanes) zeros += hn::CountTrue(D(), hn::Eq(at(a, i), hn::Zero(D())));
    return static_cast<int>(zeros);
  }

  using Block = std::array<const double*, kBlock>;
  using BlockParts = std::array<std::array<double, kParts>, kBlock * kBlock>;

  static HWY_INLINE void multiply_blocks(BlockParts& parts, const Block& left, const Block& right) {
    for (int part = 0; part < kParts; part += kLanes) {
      V sums[kBlock * kBlock];
#pragma GCC unroll 16
      for (V& sum : sums) sum = hn::Zero(D());
      for (int path = part; path < kPaths; path += kParts) {
#pragma GCC unroll 16
        for (int k = 0; k < kBlock * kBlock; ++k) {
          sums[k] = hn::Add(sums[k], hn::Mul(at(left[k / kBlock], path), at(right[k % kBlock], path)));
        }
      }
#pragma GCC unroll 16
      for (int k = 0; k < kBlock * kBlock; ++k) hn::StoreU(sums[k], D(), &parts[k][part]);
    }
  }

  static void dot_products(double* out, const double* columns, int count, int stride) {
    const auto block_from = [&](int first) {
      Block block;
      for (int k = 0; k < kBlock; ++k) block[k] = columns + std::ptrdiff_t{std::min(first + k, count - 1)} * stride;
      return block;
    };
    BlockParts parts;
    for (int top = 0; top < count; top += kBlock) {
      for (int side = 0; side <= top; side += kBlock) {
        multiply_blocks(parts, block_from(top), block_from(side));
        for (int k = 0; k < kBlock * kBlock; ++k) {
          const int i = top + k / kBlock;
          const int j = side + k % kBlock;
          if (j <= i && i < count) out[i * count + j] = std::accumulate(parts[k].begin(), parts[k].end(), 0.0);
        }
      }
    }
  }
};
// NOLINTEND(modernize-avoid-c-arrays)

void fill_column_loops(ColumnLoops* loops) {
  using Each = VectorColumnLoops;
  *loops = {Each::multiply, Each::add_multiple, Each::focus, Each::settle, Each::count_zeros, Each::dot_products};
}

}  // namespace pathfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pathfold {

HWY_EXPORT(fill_column_loops);

ColumnLoops choose_column_loops() {
  ColumnLoops loops;
  HWY_DYNAMIC_DISPATCH(fill_column_loops)(&loops);
  return loops;
}

}  // namespace pathfold
#endif
