// The table of elementwise operations on vectors or bundles. Highway includes this once per instruction set.
#if defined(PATHFOLD_SIMD_OPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PATHFOLD_SIMD_OPS_INL
#undef PATHFOLD_SIMD_OPS_INL
#else
#define PATHFOLD_SIMD_OPS_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <limits>

#include "cpu/simd_math-inl.hpp"
#include "cpu/simd_tables-inl.hpp"
#include "program/ops.hpp"
#include "program/polynomials.hpp"

HWY_BEFORE_NAMESPACE();
namespace pathfold::HWY_NAMESPACE {

template <class Real>
struct VectorOps {
  using Math = BundleMath<Real>;
  using D = typename Math::D;
  using V = typename Math::V;
  using Bundle = typename Math::Bundle;
  static constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

  static HWY_INLINE V all(Real value) { return Math::all(value); }

  static HWY_INLINE V add(V a, V b) { return hn::Add(a, b); }
  static HWY_INLINE V subtract(V a, V b) { return hn::Sub(a, b); }
  static HWY_INLINE V multiply(V a, V b) { return hn::Mul(a, b); }
  static HWY_INLINE V divide(V a, V b) { return hn::Div(a, b); }
  static HWY_INLINE V multiply_add(V a, V b, V c) { return hn::MulAdd(a, b, c); }
  static HWY_INLINE V negate(V a) { return hn::Neg(a); }
  static HWY_INLINE V abs(V a) { return hn::Abs(a); }
  static HWY_INLINE V min(V a, V b) { return hn::IfThenElse(hn::Or(hn::Lt(b, a), hn::IsNaN(b)), b, a); }
  static HWY_INLINE V max(V a, V b) { return hn::IfThenElse(hn::Or(hn::Gt(b, a), hn::IsNaN(b)), b, a); }
  static HWY_INLINE V floor(V a) { return hn::Floor(a); }

#if HWY_TARGET <= HWY_AVX3
  static HWY_INLINE Bundle exp(const Bundle& a) { return TableMath<Real>::exp(a); }
  static HWY_INLINE Bundle sqrt(const Bundle& a) { return TableMath<Real>::sqrt(a); }
  static HWY_INLINE Bundle reciprocal(const Bundle& a) { return TableMath<Real>::reciprocal(a); }
#else
  static HWY_INLINE V sqrt(V a) { return hn::Sqrt(a); }
  static HWY_INLINE V reciprocal(V a) { return hn::Div(all(1), a); }
  static HWY_INLINE Bundle exp(const Bundle& a) {
    const Bundle plain = Math::plain_exp(a);
    // One test of the sum of squares nearly always clears all four.
    V size = hn::Mul(a.of[0], a.of[0]);
#pragma GCC unroll 3
    for (int i = 1; i < 4; ++i) size = hn::MulAdd(a.of[i], a.of[i], size);
    const bool are_plain = hn::AllTrue(D(), hn::Lt(size, all(Math::kWidestExponent * Math::kWidestExponent)));
    return Math::with_ends(
        a, plain, are_plain, [](V x) PATHFOLD_VECTOR_LAMBDA { return hn::Lt(hn::Abs(x), all(Math::kWidestExponent)); },
        [](V x) PATHFOLD_VECTOR_LAMBDA { return hn::IfThenZeroElse(hn::Lt(x, all(0)), hn::Mul(x, all(kInfinity))); });
  }
#endif
  // Outside its range Highway's function returns finite nonsense.
  static HWY_INLINE Bundle expm1(const Bundle& a) {
    const auto is_moderate = [](V x) PATHFOLD_VECTOR_LAMBDA { return hn::Lt(hn::Abs(x), all(40)); };
    const Bundle moderate = Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA { return hn::Expm1(D(), a.of[i]); });
    return Math::with_ends(a, moderate, is_moderate,
                           [](V x) PATHFOLD_VECTOR_LAMBDA { return lane_by_lane(Op::expm1, x); });
  }
  static HWY_INLINE Bundle log(const Bundle& a) {
    return Math::with_ends(
        a, Math::plain_log(a),
        [](V x) PATHFOLD_VECTOR_LAMBDA { return hn::And(hn::Gt(x, all(0)), hn::Lt(x, all(kInfinity))); },
        [](V x) PATHFOLD_VECTOR_LAMBDA { return hn::IfThenElse(is_zero(x), all(-kInfinity), hn::Sqrt(x)); });
  }
  static HWY_INLINE Bundle log1p(const Bundle& a) {
    const Bundle rounded = Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA { return hn::Add(a.of[i], all(1)); });
    const Bundle logarithm = log(rounded);
    return Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA {
      const V lost = hn::Div(hn::Sub(a.of[i], hn::Sub(rounded.of[i], all(1))), rounded.of[i]);
      return hn::Add(logarithm.of[i], hn::IfThenZeroElse(hn::IsNaN(lost), lost));
    });
  }
  static HWY_INLINE Bundle tail_exponent(const Bundle& a) {
    return Math::template polynomial<kTailExponentSingle, kTailExponentDouble>(
        Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA {
          const V held = hn::Min(all(7), hn::Max(all(-1), a.of[i]));
          return Math::kSingle ? hn::MulAdd(held, all(0.125), all(0.125)) : hn::MulAdd(held, all(0.25), all(-0.75));
        }));
  }

  static V sin(V a) { return lane_by_lane(Op::sin, a); }
  static V cos(V a) { return lane_by_lane(Op::cos, a); }
  static V normal_cdf(V a) { return lane_by_lane(Op::normal_cdf, a); }

  static HWY_INLINE V less(V a, V b) { return hn::IfThenElseZero(hn::Lt(a, b), all(1)); }
  static HWY_INLINE V less_equal(V a, V b) { return hn::IfThenElseZero(hn::Le(a, b), all(1)); }
  static HWY_INLINE V equal(V a, V b) { return hn::IfThenElseZero(hn::Eq(a, b), all(1)); }
  static HWY_INLINE V both(V a, V b) { return hn::IfThenZeroElse(hn::Or(is_zero(a), is_zero(b)), all(1)); }
  static HWY_INLINE V either(V a, V b) { return hn::IfThenZeroElse(hn::And(is_zero(a), is_zero(b)), all(1)); }
  static HWY_INLINE V select(V a, V b, V c) { return hn::IfThenElse(is_zero(a), c, b); }

 private:
  static HWY_INLINE hn::Mask<D> is_zero(V a) { return hn::Eq(a, all(0)); }

  // For functions that no built-in model needs on a path.
  static V lane_by_lane(Op op, V a) {
    HWY_ALIGN std::array<Real, hn::MaxLanes(D())> lanes;
    hn::Store(a, D(), lanes.data());
    for (Real& lane : lanes) lane = static_cast<Real>(evaluate(op, lane));
    return hn::Load(D(), lanes.data());
  }
};

}  // namespace pathfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
