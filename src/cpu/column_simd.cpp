#include "cpu/column_simd.hpp"

#include <algorithm>
#include <array>
#include <numeric>

// These add build time and no speed, or have vectors of no fixed size.
#define HWY_DISABLED_TARGETS (HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/column_simd.cpp"
#include <hwy/cache_control.h>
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

  // So many paths go through all terms together, which then stay in the first-level cache.
  static constexpr int kStrip = 4 * kLanes;
  using Strip = V[kStrip / kLanes];

  template <class Of>
  static HWY_INLINE void fill(Strip& strip, Of of) {
#pragma GCC unroll 4
    for (int i = 0; i < kStrip / kLanes; ++i) strip[i] = of(i);
  }

  template <class Of>
  static HWY_INLINE void store(double* column, Of of) {
#pragma GCC unroll 4
    for (int i = 0; i < kStrip / kLanes; ++i) hn::StoreU(of(i), D(), column + i * kLanes);
  }

  // Also asks for the next round's, since the processor does not foresee so many short runs.
  static HWY_INLINE void read_inputs(Strip* inputs, const Recorded* recorded, int count) {
    constexpr int kLineNumbers = 64 / sizeof(Recorded);
    for (int input = 0; input < count; ++input, recorded += kPaths) {
      for (int i = 0; i < kStrip; i += kLineNumbers) hwy::Prefetch(recorded + std::ptrdiff_t{count} * kPaths + i);
      fill(inputs[input], [&](int i) HWY_ATTR {
        return hn::PromoteTo(D(), hn::LoadU(hn::Rebind<Recorded, D>(), recorded + i * kLanes));
      });
    }
  }

  // Makes the terms from `first` to `end`, which have no parent before them, and sums each times its coefficient.
  static HWY_INLINE void sum_terms(Strip& sum, const Design& design, int first, int end, const double* fit,
                                   const Strip* inputs) {
    Strip terms[kMostTerms];
    fill(sum, [](int) HWY_ATTR { return hn::Zero(D()); });
    for (int term = first; term < end; ++term) {
      const DesignTerm made = design.terms[term];
      if (made.parent < 0) {
        fill(terms[term], [&](int i) HWY_ATTR { return inputs[made.input][i]; });
      } else {
        fill(terms[term], [&](int i) HWY_ATTR { return hn::Mul(terms[made.parent][i], inputs[made.input][i]); });
      }
      fill(sum, [&](int i) HWY_ATTR { return hn::Add(sum[i], hn::Mul(hn::Set(D(), fit[term]), terms[term][i])); });
    }
  }

  // Leaves the first regressor moved.
  static HWY_INLINE void check_boundary(double* nearness, double* misses, const RoundOnDate& round, const Strip& gain,
                                        const Strip& held, Strip* inputs) {
    const Design& design = round.design;
    Strip& first = inputs[design.terms[1].input];
    fill(first, [&](int i) HWY_ATTR { return hn::Add(first[i], hn::Set(D(), kBoundaryStep)); });
    Strip moved;
    sum_terms(moved, design, 0, design.shape.deciding_terms, round.later_fit, inputs);
    store(nearness, [&](int i) HWY_ATTR {
      const V change = hn::Sub(moved[i], gain[i]);
      const V share = hn::Div(gain[i], change);
      return hn::IfThenElseZero(hn::Lt(hn::Abs(gain[i]), hn::Abs(change)),
                                hn::Sub(hn::Set(D(), 1), hn::Mul(share, share)));
    });
    store(misses, [&](int i) HWY_ATTR {
      const V real = hn::Mul(hn::Set(D(), round.later_sign), hn::Sub(held[i], inputs[kStopValueInput][i]));
      return hn::Mul(hn::Mul(at(nearness, i * kLanes), inputs[kWeightInput][i]), hn::Sub(real, gain[i]));
    });
  }

  static HWY_INLINE void settle(double* values, Strip& gain, Strip& held, const RoundOnDate& round,
                                const Strip* inputs) {
    const FitShape shape = round.design.shape;
    sum_terms(gain, round.design, 0, shape.deciding_terms, round.later_fit, inputs);
    sum_terms(held, round.design, shape.deciding_terms, shape.terms, round.later_fit, inputs);
    fill(held, [&](int i) HWY_ATTR { return hn::Sub(at(values, i * kLanes), held[i]); });
    store(values, [&](int i) HWY_ATTR {
      return hn::IfThenElse(hn::Gt(gain[i], hn::Zero(D())), inputs[kStopValueInput][i], held[i]);
    });
  }

  // In an order that no width of the vectors changes.
  static double sum_of(const std::array<double, kPaths>& column) {
    std::array<double, kParts> parts{};
    for (int first = 0; first < kPaths; first += kParts) {
      for (int i = 0; i < kParts; i += kLanes)
        hn::StoreU(hn::Add(at(parts.data(), i), at(column.data(), first + i)), D(), &parts[i]);
    }
    return std::accumulate(parts.begin(), parts.end(), 0.0);
  }

  static HWY_INLINE void focus(Strip& weights, const Design& design, const double* fit, const Strip* inputs) {
    Strip gain;
    sum_terms(gain, design, 0, design.shape.deciding_terms, fit, inputs);
    fill(weights, [&](int i) HWY_ATTR {
      const V distance = hn::Mul(hn::Mul(hn::Set(D(), fit[design.shape.terms + kFocus]), weights[i]), gain[i]);
      return hn::Div(weights[i], hn::Add(hn::Set(D(), 1), hn::Min(hn::Abs(distance), hn::Set(D(), kFarthestGain))));
    });
  }

  static void make_columns(double* columns, int stride, double* further, const RoundOnDate& round) {
    const Design& design = round.design;
    const bool checks = round.later_sign != 0;
    std::array<double, kPaths> nearness;
    std::array<double, kPaths> misses;
    for (int first = 0; first < kPaths; first += kStrip) {
      Strip inputs[kMostDesignInputs];
      double* values = round.values + first;
      if (round.later_fit != nullptr) {
        read_inputs(inputs, round.later_inputs + first, design.inputs);
        Strip gain;
        Strip held;
        settle(values, gain, held, round, inputs);
        if (checks) check_boundary(&nearness[first], &misses[first], round, gain, held, inputs);
      }
      read_inputs(inputs, round.inputs + first, design.inputs);
      Strip weights;
      fill(weights, [&](int i) HWY_ATTR { return inputs[kWeightInput][i]; });
      if (round.guiding_fit != nullptr) focus(weights, design, round.guiding_fit, inputs);
      const auto column = [&](std::ptrdiff_t term) { return columns + term * stride + first; };
      for (int term = 0; term < design.shape.terms; ++term) {
        const DesignTerm made = design.terms[term];
        store(column(term), [&](int i) HWY_ATTR {
          return hn::Mul(made.parent < 0 ? weights[i] : at(column(made.parent), i * kLanes), inputs[made.input][i]);
        });
      }
      store(column(design.shape.terms), [&](int i) HWY_ATTR {
        return hn::Mul(weights[i], hn::Sub(at(values, i * kLanes), inputs[kStopValueInput][i]));
      });
    }
    std::size_t zeros = 0;
    for (int i = 0; i < kPaths; i += kLanes) zeros += hn::CountTrue(D(), hn::Eq(at(columns, i), hn::Zero(D())));
    further[kPathsWithChoice] = kPaths - static_cast<int>(zeros);
    further[kNearness] = checks ? sum_of(nearness) : 0;
    further[kMiss] = checks ? sum_of(misses) : 0;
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
  *loops = {VectorColumnLoops::make_columns, VectorColumnLoops::dot_products};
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
