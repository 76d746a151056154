// The costly functions, on bundles of vectors. Highway includes this once per instruction set.
#if defined(PATHFOLD_SIMD_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PATHFOLD_SIMD_MATH_INL
#undef PATHFOLD_SIMD_MATH_INL
#else
#define PATHFOLD_SIMD_MATH_INL
#endif

#include <hwy/highway.h>

#include <bit>
#include <limits>
#include <numbers>

#define PATHFOLD_VECTOR_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace pathfold::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array drops a vector's attributes

// (exp(r) - 1 - r) / r^2 for |r| <= log(2) / 2, and 2 atanh(s) / s in powers of s^2 for |s| <= 0.172.
constexpr float kExpRestSingle[] = {0.5F, 0.16666576666119928F, 0.04166655421298415F, 0.008363232883682618F,
                                    0.0013926250831497611F};
constexpr double kExpRestDouble[] = {0.5000000000000001,     0.16666666666666669,    0.041666666666623824,
                                     0.008333333333330039,   0.0013888888917367081,  0.00019841269863171557,
                                     2.4801521057868204e-05, 2.7557268276905696e-06, 2.7620201591031547e-07,
                                     2.5100472505694996e-08};
constexpr float kLogSeriesSingle[] = {2, 0.6666668509542907F, 0.39988757716604845F, 0.29580985929974424F};
constexpr double kLogSeriesDouble[] = {2,
                                       0.666666666666667,
                                       0.3999999999989889,
                                       0.28571428626253836,
                                       0.22222211089379496,
                                       0.1818289243253687,
                                       0.15331611722055008,
                                       0.14617807153417325};

// A polynomial is one long chain of latencies. Highway's own functions take one vector at a time, which leaves the
// arithmetic units idle half of the time; here four chains advance side by side.
template <class Real>
struct BundleMath {
  using D = hn::ScalableTag<Real>;
  using V = hn::Vec<D>;
  using BitsTag = hn::RebindToUnsigned<D>;
  using Bits = hn::TFromD<BitsTag>;
  static constexpr bool kSingle = sizeof(Real) == 4;
  static constexpr int kLanes = hn::MaxLanes(D());
  static constexpr int kBundleLanes = 4 * kLanes;

  struct Bundle {
    V of[4];
  };

  static HWY_INLINE V all(Real value) { return hn::Set(D(), value); }

  template <class Make>
  static HWY_INLINE Bundle each(Make make) {
    return {make(0), make(1), make(2), make(3)};
  }

  static HWY_INLINE Bundle load(const Real* from) {
    return each([&](int i) PATHFOLD_VECTOR_LAMBDA { return hn::Load(D(), &from[i * kLanes]); });
  }

  static HWY_INLINE void store(const Bundle& values, Real* to) {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) hn::Store(values.of[i], D(), &to[i * kLanes]);
  }

  // With the coefficients of this precision, lowest power first.
  template <const auto& in_single, const auto& in_double, int factor = 1>
  static HWY_INLINE Bundle polynomial(const Bundle& x) {
    constexpr int kDegree = static_cast<int>(kSingle ? std::size(in_single) : std::size(in_double)) - 1;
    const auto coefficient = [](int power) {
      return factor * static_cast<Real>(kSingle ? in_single[power] : in_double[power]);
    };
    Bundle sum = each([&](int /*i*/) PATHFOLD_VECTOR_LAMBDA { return all(coefficient(kDegree)); });
#pragma GCC unroll 32
    for (int power = kDegree - 1; power >= 0; --power) {
      sum = each([&](int i) PATHFOLD_VECTOR_LAMBDA { return hn::MulAdd(sum.of[i], x.of[i], all(coefficient(power))); });
    }
    return sum;
  }

  // For arguments within kWidestExponent of zero.
  static constexpr Real kWidestExponent = kSingle ? 87 : 708;
  static HWY_INLINE Bundle plain_exp(const Bundle& x) {
    // Adding the rounder leaves a whole number in the low bits. That number times the first part of log(2) is exact.
    const V rounder = all(1.5 * kWholeNumbers);
    constexpr Real kLn2First = kSingle ? 0x1.62e4p-1 : 0x1.62e42feep-1;
    constexpr auto kLn2Second = static_cast<Real>(kSingle ? 1.4286068203094173e-06 : 1.9082149292705877e-10);
    const Bundle rounded = each(
        [&](int i) PATHFOLD_VECTOR_LAMBDA { return hn::MulAdd(x.of[i], all(std::numbers::log2e_v<Real>), rounder); });
    const Bundle r = each([&](int i) PATHFOLD_VECTOR_LAMBDA {
      const V whole = hn::Sub(rounded.of[i], rounder);
      return hn::NegMulAdd(whole, all(kLn2Second), hn::NegMulAdd(whole, all(kLn2First), x.of[i]));
    });
    const Bundle rest = polynomial<kExpRestSingle, kExpRestDouble>(r);
    return each([&](int i) PATHFOLD_VECTOR_LAMBDA {
      const V power = hn::MulAdd(hn::MulAdd(rest.of[i], r.of[i], all(1)), r.of[i], all(1));
      return hn::BitCast(D(), hn::Add(bits_of(power), hn::ShiftLeft<kMantissaBits>(bits_of(rounded.of[i]))));
    });
  }

  // A positive normal number as 2^exponent (1 + s) / (1 - s), with |s| <= 0.172.
  struct Split {
    V exponent;
    V s;
  };
  static HWY_INLINE Split split(V x) {
    constexpr auto kLowest = std::bit_cast<Bits>(std::numbers::sqrt2_v<Real> / 2);
    const auto moved = hn::Add(bits_of(x), hn::Set(BitsTag(), std::bit_cast<Bits>(Real{1}) - kLowest));
    const auto fraction = hn::And(moved, hn::Set(BitsTag(), (Bits{1} << kMantissaBits) - 1));
    const V mantissa = hn::BitCast(D(), hn::Add(fraction, hn::Set(BitsTag(), kLowest)));
    const V biased = hn::Or(hn::BitCast(D(), hn::ShiftRight<kMantissaBits>(moved)), all(kWholeNumbers));
    return {hn::Sub(biased, all(kWholeNumbers + (std::numeric_limits<Real>::max_exponent - 1))),
            hn::Div(hn::Sub(mantissa, all(1)), hn::Add(mantissa, all(1)))};
  }

  // `factor` times the logarithm of numbers that were split.
  template <int factor>
  static HWY_INLINE Bundle log_of(const Bundle& exponent, const Bundle& s) {
    const Bundle square = each([&](int i) PATHFOLD_VECTOR_LAMBDA { return hn::Mul(s.of[i], s.of[i]); });
    const Bundle series = polynomial<kLogSeriesSingle, kLogSeriesDouble, factor>(square);
    return each([&](int i) PATHFOLD_VECTOR_LAMBDA {
      return hn::MulAdd(s.of[i], series.of[i], hn::Mul(exponent.of[i], all(factor * std::numbers::ln2_v<Real>)));
    });
  }

  static HWY_INLINE Bundle plain_log(const Bundle& x) {
    return log_of<1>(each([&](int i) PATHFOLD_VECTOR_LAMBDA { return split(x.of[i]).exponent; }),
                     each([&](int i) PATHFOLD_VECTOR_LAMBDA { return split(x.of[i]).s; }));
  }

  // Replaces the results for the rare arguments that are not plain. `are_plain` may clear them all at less cost.
  // Whole bundles are never assigned here: GCC would copy them through the stack in halves, which stalls.
  template <class IsPlain, class AtTheEnds>
  static HWY_INLINE Bundle with_ends(const Bundle& x, const Bundle& plain, bool are_plain, IsPlain is_plain,
                                     AtTheEnds at_the_ends) {
    V results[] = {plain.of[0], plain.of[1], plain.of[2], plain.of[3]};
    if (HWY_UNLIKELY(!are_plain)) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) results[i] = hn::IfThenElse(is_plain(x.of[i]), results[i], at_the_ends(x.of[i]));
    }
    return each([&](int i) PATHFOLD_VECTOR_LAMBDA { return results[i]; });
  }

  template <class IsPlain, class AtTheEnds>
  static HWY_INLINE Bundle with_ends(const Bundle& x, const Bundle& plain, IsPlain is_plain, AtTheEnds at_the_ends) {
    const auto all_plain =
        hn::And(hn::And(is_plain(x.of[0]), is_plain(x.of[1])), hn::And(is_plain(x.of[2]), is_plain(x.of[3])));
    return with_ends(x, plain, hn::AllTrue(D(), all_plain), is_plain, at_the_ends);
  }

 private:
  static constexpr int kMantissaBits = std::numeric_limits<Real>::digits - 1;
  static constexpr Real kWholeNumbers = Bits{1} << kMantissaBits;  // from here on the last bit counts 1

  static HWY_INLINE hn::Vec<BitsTag> bits_of(V x) { return hn::BitCast(BitsTag(), x); }
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace pathfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
