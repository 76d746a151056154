// The table of elementwise operations on vectors. Highway includes this once per instruction set.
#if defined(PATHFOLD_SIMD_OPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PATHFOLD_SIMD_OPS_INL
#undef PATHFOLD_SIMD_OPS_INL
#else
#define PATHFOLD_SIMD_OPS_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <limits>

#include "program/ops.hpp"
#include "program/polynomials.hpp"

HWY_BEFORE_NAMESPACE();
namespace pathfold::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
struct VectorOps {
  using D = hn::ScalableTag<Real>;
  using V = hn::Vec<D>;
  static constexpr bool kSingle = sizeof(Real) == 4;
  static constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

  static HWY_INLINE V all(Real value) { return hn::Set(D(), value); }

  template <std::size_t size>
  static HWY_INLINE V polynomial(V x, const Real (&coefficients)[size]) {  // NOLINT(modernize-avoid-c-arrays)
    V sum = all(coefficients[size - 1]);
#pragma GCC unroll 32
    for (std::size_t i = size - 1; i > 0; --i) sum = hn::MulAdd(sum, x, all(coefficients[i - 1]));
    return sum;
  }

  static HWY_INLINE V add(V a, V b) { return hn::Add(a, b); }
  static HWY_INLINE V subtract(V a, V b) { return hn::Sub(a, b); }
  static HWY_INLINE V multiply(V a, V b) { return hn::Mul(a, b); }
  static HWY_INLINE V divide(V a, V b) { return hn::Div(a, b); }
  static HWY_INLINE V reciprocal(V a) { return hn::Div(all(1), a); }
  static HWY_INLINE V multiply_add(V a, V b, V c) { return hn::MulAdd(a, b, c); }
  static HWY_INLINE V negate(V a) { return hn::Neg(a); }
  static HWY_INLINE V abs(V a) { return hn::Abs(a); }
  static HWY_INLINE V min(V a, V b) { return hn::IfThenElse(hn::Or(hn::Lt(b, a), hn::IsNaN(b)), b, a); }
  static HWY_INLINE V max(V a, V b) { return hn::IfThenElse(hn::Or(hn::Gt(b, a), hn::IsNaN(b)), b, a); }
  static HWY_INLINE V floor(V a) { return hn::Floor(a); }
  static HWY_INLINE V sqrt(V a) { return hn::Sqrt(a); }

  // Outside their ranges Highway's functions return finite nonsense, so the ends are handled here.
  static HWY_INLINE V exp(V a) {
    const V in_range = hn::Min(a, all(kSingle ? 89 : 710));
    return hn::IfThenElse(hn::IsNaN(a), a, hn::Exp(D(), in_range));
  }
  static HWY_INLINE V expm1(V a) {
    const auto is_moderate = hn::Lt(hn::Abs(a), all(40));
    const V moderate = hn::Expm1(D(), a);
    if (HWY_LIKELY(hn::AllTrue(D(), is_moderate))) return moderate;
    return hn::IfThenElse(is_moderate, moderate, hn::Sub(exp(a), all(1)));
  }
  static HWY_INLINE V log(V a) {
    const auto is_ordinary = hn::And(hn::Gt(a, all(0)), hn::Lt(a, all(kInfinity)));
    const V logarithm = hn::Log(D(), a);
    if (HWY_LIKELY(hn::AllTrue(D(), is_ordinary))) return logarithm;
    return hn::IfThenElse(is_ordinary, logarithm, hn::IfThenElse(hn::Eq(a, all(0)), all(-kInfinity), hn::Sqrt(a)));
  }
  static HWY_INLINE V log1p(V a) {
    const V rounded = hn::Add(a, all(1));
    const V lost = hn::Div(hn::Sub(a, hn::Sub(rounded, all(1))), rounded);
    return hn::Add(log(rounded), hn::IfThenZeroElse(hn::IsNaN(lost), lost));
  }
  static HWY_INLINE V tail_exponent(V a) {
    const V t = hn::MulAdd(min(max(a, all(-1)), all(7)), all(0.25), all(-0.75));
    if constexpr (kSingle) {
      return polynomial(t, kTailExponentSingle);
    } else {
      return polynomial(t, kTailExponentDouble);
    }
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
