#include "cpu/simd.hpp"

#include <utility>

// These add build time and no speed, or have vectors of no fixed size.
#define HWY_DISABLED_TARGETS (HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/simd_draws-inl.hpp"
#include "cpu/simd_lookup-inl.hpp"
#include "cpu/simd_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pathfold::HWY_NAMESPACE {

template <class Real>
struct Loops {
  using Ops = VectorOps<Real>;
  using D = typename Ops::D;
  using V = typename Ops::V;
  static constexpr int kLanes = hn::MaxLanes(D());

  template <auto function, int operands, int single_mask>
  static void map(Real* out, const Real* a, const Real* b, const Real* c) {
    const V one_a = Ops::all((single_mask & 1) != 0 ? *a : 0);
    const V one_b = Ops::all((single_mask & 2) != 0 ? *b : 0);
    const V one_c = Ops::all((single_mask & 4) != 0 ? *c : 0);
#pragma GCC unroll 4
    for (int i = 0; i < kTilePaths; i += kLanes) {
      const V x = (single_mask & 1) != 0 ? one_a : hn::Load(D(), a + i);
      if constexpr (operands == 1) {
        hn::Store(function(x), D(), out + i);
      } else if constexpr (const V y = (single_mask & 2) != 0 ? one_b : hn::Load(D(), b + i); operands == 2) {
        hn::Store(function(x, y), D(), out + i);
      } else {
        hn::Store(function(x, y, (single_mask & 4) != 0 ? one_c : hn::Load(D(), c + i)), D(), out + i);
      }
    }
  }

  template <auto function>
  static void map_bundles(Real* out, const Real* a, const Real* /*b*/, const Real* /*c*/) {
    using Math = typename Ops::Math;
    for (int i = 0; i < kTilePaths; i += Math::kBundleLanes) Math::store(function(Math::load(a + i)), out + i);
  }

  template <int single_mask>
  static void exp_in_line(Real* out, const Real* a, const Real* b, const Real* c) {
    using Math = typename Ops::Math;
    const V slope = Ops::all(*b);
    const V one_c = Ops::all(*c);
    for (int first = 0; first < kTilePaths; first += Math::kBundleLanes) {
      const typename Math::Bundle power = Ops::exp(Math::load(a + first));
      Math::store(Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA {
                    return hn::MulAdd(power.of[i], slope,
                                      (single_mask & 4) != 0 ? one_c : hn::Load(D(), c + first + i * kLanes));
                  }),
                  out + first);
    }
  }

  // At least one operand is a tile, or the operation would have been hoisted.
  template <auto function, int operands, int... masks>
  static std::array<typename TileLoops<Real>::Map, 8> maps(std::integer_sequence<int, masks...> /*masks*/) {
    if constexpr (std::is_invocable_v<decltype(function), typename Ops::Bundle>) {
      return {map_bundles<function>};
    } else {
      return {map<function, operands, masks>...};
    }
  }

  static bool any(const Real* condition) {
    V found = Ops::all(0);
    for (int i = 0; i < kTilePaths; i += kLanes) found = hn::Or(found, hn::Load(D(), condition + i));
    return !hn::AllTrue(D(), hn::Eq(found, Ops::all(0)));
  }

  static void combine(Real* out, const Real* weights, const Real* tiles, int count) {
    constexpr int kVectors = 8;
    for (int first = 0; first < kTilePaths; first += kVectors * kLanes) {
      V sums[kVectors];  // NOLINT(modernize-avoid-c-arrays): std::array drops a vector's attributes
#pragma GCC unroll 8
      for (V& sum : sums) sum = Ops::all(0);
      const Real* tile = tiles + first;
      for (int j = 0; j < count; ++j, tile += kTilePaths) {
#pragma GCC unroll 8
        for (int k = 0; k < kVectors; ++k) {
          sums[k] = hn::MulAdd(Ops::all(weights[j]), hn::Load(D(), &tile[k * kLanes]), sums[k]);
        }
      }
#pragma GCC unroll 8
      for (int k = 0; k < kVectors; ++k) hn::Store(sums[k], D(), &out[first + k * kLanes]);
    }
  }

  static void add_scaled(Real* sums, const Real* values, Real weight) {
    for (int i = 0; i < kTilePaths; i += kLanes) {
      hn::StoreU(hn::MulAdd(hn::Load(D(), values + i), Ops::all(weight), hn::LoadU(D(), sums + i)), D(), sums + i);
    }
  }

  static void polynomial(Real* out, const Real* x, const Real* coefficients, int degree) {
    constexpr int kVectors = 8;
    for (int first = 0; first < kTilePaths; first += kVectors * kLanes) {
      V sums[kVectors];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 8
      for (V& sum : sums) sum = Ops::all(coefficients[0]);
      for (int j = 1; j <= degree; ++j) {
#pragma GCC unroll 8
        for (int k = 0; k < kVectors; ++k) {
          sums[k] = hn::MulAdd(sums[k], hn::Load(D(), &x[first + k * kLanes]), Ops::all(coefficients[j]));
        }
      }
#pragma GCC unroll 8
      for (int k = 0; k < kVectors; ++k) hn::Store(sums[k], D(), &out[first + k * kLanes]);
    }
  }

  // `add_to` takes a sum and a place in the tile.
  template <class AddTo>
  static HWY_INLINE Real total_by(AddTo add_to) {
    using Math = typename Ops::Math;
    typename Math::Bundle sums = Math::each([](int /*k*/) PATHFOLD_VECTOR_LAMBDA { return Ops::all(0); });
    for (int i = 0; i < kTilePaths; i += Math::kBundleLanes) {
      sums = Math::each([&](int k) PATHFOLD_VECTOR_LAMBDA { return add_to(sums.of[k], i + k * kLanes); });
    }
    return hn::GetLane(hn::SumOfLanes(D(), hn::Add(hn::Add(sums.of[0], sums.of[1]), hn::Add(sums.of[2], sums.of[3]))));
  }

  static Real total(const Real* values) {
    return total_by([=](V sum, int i) PATHFOLD_VECTOR_LAMBDA { return hn::Add(sum, hn::Load(D(), values + i)); });
  }

  static Real total_of_products(const Real* a, const Real* b) {
    return total_by([=](V sum, int i)
                        PATHFOLD_VECTOR_LAMBDA { return hn::MulAdd(hn::Load(D(), a + i), hn::Load(D(), b + i), sum); });
  }

  // Sums in the columns of the widest vector, whatever this one's width, so that the order is always the same.
  static void add_powers(double* totals, const Real* values, Real shift, Real scale) {
    constexpr int kColumns = 64 / sizeof(Real);
    HWY_ALIGN std::array<std::array<Real, kColumns>, kMoments> sums;
    for (int column = 0; column < kColumns; column += kLanes) {
      V first = Ops::all(0);
      V second = first;
      V third = first;
      V fourth = first;
      for (int i = column; i < kTilePaths; i += kColumns) {
        const V centred = hn::Mul(hn::Sub(hn::Load(D(), values + i), Ops::all(shift)), Ops::all(scale));
        const V square = hn::Mul(centred, centred);
        first = hn::Add(first, centred);
        second = hn::Add(second, square);
        third = hn::MulAdd(square, centred, third);
        fourth = hn::MulAdd(square, square, fourth);
      }
      hn::Store(first, D(), &sums[0][column]);
      hn::Store(second, D(), &sums[1][column]);
      hn::Store(third, D(), &sums[2][column]);
      hn::Store(fourth, D(), &sums[3][column]);
    }
    for (int power = 0; power < kMoments; ++power) {
      double total = 0;
      for (const Real sum : sums[power]) total += sum;
      totals[power] += total;
    }
  }

  static TileLoops<Real> table() {
#define PATHFOLD_MAPS(name, operands, meaning) \
  maps<Ops::name, operands>(std::make_integer_sequence<int, (1 << (operands)) - 1>()),
    TileLoops<Real> loops{.map = {PATHFOLD_ELEMENTWISE_OPS(PATHFOLD_MAPS)},
                          .normal = VectorDraws<Real>::normal,
                          .uniform = VectorDraws<Real>::uniform,
                          .sobol = VectorDraws<Real>::sobol,
                          .any = any,
                          .combine = combine,
                          .add_scaled = add_scaled,
                          .polynomial = polynomial,
                          .lookup = VectorLookup<Real>::lookup,
                          .add_powers = add_powers,
                          .total = total,
                          .total_of_products = total_of_products};
#undef PATHFOLD_MAPS
    loops.map[static_cast<int>(Op::exp)][0b010] = exp_in_line<0b010>;
    loops.map[static_cast<int>(Op::exp)][0b110] = exp_in_line<0b110>;
    return loops;
  }
};

void fill_target(SimdTarget* target) {
  target->name = HWY_TARGET == HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET);
  target->in_single = Loops<float>::table();
  target->in_double = Loops<double>::table();
}

}  // namespace pathfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pathfold {

HWY_EXPORT(fill_target);

SimdTarget choose_simd_target() {
  SimdTarget target;
  HWY_DYNAMIC_DISPATCH(fill_target)(&target);
  return target;
}

}  // namespace pathfold
#endif
