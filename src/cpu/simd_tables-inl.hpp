// The costly functions with AVX-512, whose lookups in a pair of registers make the polynomials short.
#if defined(PATHFOLD_SIMD_TABLES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PATHFOLD_SIMD_TABLES_INL
#undef PATHFOLD_SIMD_TABLES_INL
#else
#define PATHFOLD_SIMD_TABLES_INL
#endif

#include <hwy/highway.h>

#include "cpu/bin_tables.hpp"
#include "cpu/simd_math-inl.hpp"

#if HWY_TARGET <= HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace pathfold::HWY_NAMESPACE {

// NOLINTBEGIN(modernize-avoid-c-arrays,portability-simd-intrinsics)

// Each holds within half a bin of zero, where there are 32 bins in single precision and 16 in double.
// (exp(r) - 1) / r. The errors in exp(r) are 6e-8 and 2e-17.
constexpr float kBinExpSingle[] = {1.0000147F, 0.5000049F};
constexpr double kBinExpDouble[] = {
    1.0, 0.5000000000000006, 0.16666666664417898, 0.04166666665965541, 0.00833347192291154, 0.0013889129087062445};
// -2 log(1 + r) / r. Errors: 5e-7 and 3e-17.
constexpr float kBinLogSingle[] = {-2.0F, 1.0000916F, -0.66673994F};
constexpr double kBinLogDouble[] = {-2.0,
                                    0.9999999999999936,
                                    -0.6666666666666609,
                                    0.5000000000874663,
                                    -0.4000000000795169,
                                    0.3333330109510504,
                                    -0.28571399263224323,
                                    0.25043999013488777,
                                    -0.22262222077039706};
// cos(x) and sin(x) / x in powers of x^2. Errors: 4e-11 and 5e-17; 1e-7 and 5e-18.
constexpr float kBinCosSingle[] = {1.0F, -0.49999994F, 0.041646592F};
constexpr double kBinCosDouble[] = {1.0, -0.4999999999999406, 0.04166666665433831, -0.0013888879934565365,
                                    2.4775039372793e-05};
constexpr float kBinSinSingle[] = {0.9999999F, -0.16658637F};
constexpr double kBinSinDouble[] = {1.0, -0.16666666666666127, 0.008333333332212454, -0.00019841261700191868,
                                    2.7533182981063497e-06};

// Instructions that Highway does not name, in both precisions.
#define PATHFOLD_AVX512(V, Number, suffix)                                                                       \
  HWY_INLINE V bin_of(const Number* table, V low_bits) {                                                         \
    return {_mm512_permutex2var_##suffix(_mm512_load_##suffix(table), _mm512_cast##suffix##_si512(low_bits.raw), \
                                         _mm512_load_##suffix(table + 64 / sizeof(Number)))};                    \
  }                                                                                                              \
  HWY_INLINE V times_two_to_the_floor(V x, V power) { return {_mm512_scalef_##suffix(x.raw, power.raw)}; }       \
  HWY_INLINE V exponent_of(V x) { return {_mm512_getexp_##suffix(x.raw)}; }                                      \
  HWY_INLINE V half_mantissa_of(V x) {                                                                           \
    return {_mm512_getmant_##suffix(x.raw, _MM_MANT_NORM_p5_1, _MM_MANT_SIGN_zero)};                             \
  }                                                                                                              \
  HWY_INLINE V unless_at_an_end(V refined, V rough, V at_the_end) {                                              \
    constexpr int kZeroOrInfinite = 0x1E;                                                                        \
    return {_mm512_mask_mov_##suffix(refined.raw, _mm512_fpclass_##suffix##_mask(rough.raw, kZeroOrInfinite),    \
                                     at_the_end.raw)};                                                           \
  }                                                                                                              \
  HWY_INLINE V rough_reciprocal(V x) { return {_mm512_rcp14_##suffix(x.raw)}; }                                  \
  HWY_INLINE V rough_inverse_sqrt(V x) { return {_mm512_rsqrt14_##suffix(x.raw)}; }
HWY_DIAGNOSTICS(push)
HWY_DIAGNOSTICS_OFF(disable : 4700, ignored "-Wuninitialized")
PATHFOLD_AVX512(hn::Vec512<float>, float, ps)
PATHFOLD_AVX512(hn::Vec512<double>, double, pd)
HWY_DIAGNOSTICS(pop)
#undef PATHFOLD_AVX512

template <class Real>
HWY_INLINE hn::Vec512<Real> top_mantissa_bits_of(hn::Vec512<Real> x) {
  const hn::Full512<Real> numbers;
  constexpr int kShift = std::numeric_limits<Real>::digits - 1 - BinTables<Real>::kBits;
  return hn::BitCast(numbers, hn::ShiftRight<kShift>(hn::BitCast(hn::RebindToUnsigned<decltype(numbers)>(), x)));
}

// A bundle's vectors go through each operation together, so that none waits for its own last result.
template <class Real>
struct TableMath {
  using Math = BundleMath<Real>;
  using V = typename Math::V;
  using Bundle = typename Math::Bundle;
  using Tables = BinTables<Real>;
  static constexpr const Tables& kTables = kBinTables<Real>;
  static constexpr bool kSingle = sizeof(Real) == 4;
  // Adding it leaves the nearest whole number in the low bits.
  static constexpr Real kRounder = kSingle ? 0x1.8p23 : 0x1.8p52;

  // A number stands for a bundle full of it.
  static HWY_INLINE V part(const Bundle& bundle, int i) { return bundle.of[i]; }
  static HWY_INLINE V part(Real number, int /*i*/) { return Math::all(number); }
  static HWY_INLINE const Real* part(const Real* table, int /*i*/) { return table; }

#define PATHFOLD_ON_BUNDLES(name, function)                                                          \
  template <class... Operands>                                                                       \
  static HWY_INLINE Bundle name(const Operands&... operands) {                                       \
    return Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA { return function(part(operands, i)...); }); \
  }
  PATHFOLD_ON_BUNDLES(max, hn::Max)
  PATHFOLD_ON_BUNDLES(subtract, hn::Sub)
  PATHFOLD_ON_BUNDLES(multiply, hn::Mul)
  PATHFOLD_ON_BUNDLES(multiply_add, hn::MulAdd)
  PATHFOLD_ON_BUNDLES(negated_multiply_add, hn::NegMulAdd)
  PATHFOLD_ON_BUNDLES(look_up, bin_of)
  PATHFOLD_ON_BUNDLES(scale, times_two_to_the_floor)
  PATHFOLD_ON_BUNDLES(exponent, exponent_of)
  PATHFOLD_ON_BUNDLES(half_mantissa, half_mantissa_of)
  PATHFOLD_ON_BUNDLES(mantissa_bin, top_mantissa_bits_of)
  PATHFOLD_ON_BUNDLES(inverse_sqrt, rough_inverse_sqrt)
  PATHFOLD_ON_BUNDLES(inverse_of, rough_reciprocal)
  PATHFOLD_ON_BUNDLES(mend_ends, unless_at_an_end)
#undef PATHFOLD_ON_BUNDLES

  // The coefficients of factor p(unit x), for the polynomial p of this precision.
  template <const auto& in_single, const auto& in_double>
  static consteval auto scaled(long double factor = 1, long double unit = 1) {
    std::array<Real, kSingle ? std::size(in_single) : std::size(in_double)> coefficients{};
    for (std::size_t i = 0; i < coefficients.size(); ++i, factor *= unit) {
      coefficients[i] = static_cast<Real>(factor * (kSingle ? in_single[i] : in_double[i]));
    }
    return coefficients;
  }

  template <std::size_t terms>
  static HWY_INLINE Bundle horner(const Bundle& x, const std::array<Real, terms>& coefficients) {
    Bundle sum = multiply_add(x, coefficients[terms - 1], coefficients[terms - 2]);
#pragma GCC unroll 16
    for (int power = static_cast<int>(terms) - 3; power >= 0; --power) sum = multiply_add(sum, x, coefficients[power]);
    return sum;
  }

  // Far from zero the remainder is nonsense, but its polynomial is positive, and so the scaling gives infinity or 0.
  static HWY_INLINE Bundle exp(const Bundle& any) {
    const Bundle x = max(Real{-1000}, any);  // in this order NaN passes
    const Bundle rounded = multiply_add(x, std::numbers::log2e_v<Real>, kRounder / Tables::kBins);
    const Bundle doublings = subtract(rounded, kRounder / Tables::kBins);
    const Bundle power = look_up(kTables.powers_of_two.data(), rounded);
    Bundle r = negated_multiply_add(doublings, std::numbers::ln2_v<Real>, x);
    if constexpr (!kSingle) r = negated_multiply_add(doublings, 2.3190468138462996e-17, r);
    const Bundle growth = multiply(r, horner(r, scaled<kBinExpSingle, kBinExpDouble>()));
    return scale(multiply_add(power, growth, power), doublings);
  }

  // From 14 good bits of the root and of its inverse.
  static HWY_INLINE Bundle refined_root(const Bundle& root, const Bundle& inverse) {
    const Bundle error = negated_multiply_add(root, inverse, Real{1});
    if constexpr (kSingle) return multiply_add(multiply(root, error), Real{0.5}, root);
    return multiply_add(multiply(root, error), horner(error, std::array<Real, 3>{0.5, 0.375, 0.3125}), root);
  }

  // The divider takes three to five times as long as these two.
  static HWY_INLINE Bundle sqrt(const Bundle& x) {
    const Bundle inverse = inverse_sqrt(x);
    return mend_ends(refined_root(multiply(x, inverse), inverse), inverse, x);
  }

  static HWY_INLINE Bundle reciprocal(const Bundle& x) {
    const Bundle rough = inverse_of(x);
    Bundle error = negated_multiply_add(x, rough, Real{1});
    if constexpr (!kSingle) error = multiply_add(multiply_add(error, error, error), error, error);
    return mend_ends(multiply_add(rough, error, rough), rough, rough);
  }

  // sqrt(-2 log u), from 2 u with 0 < u < 1.
  static HWY_INLINE Bundle radius(const Bundle& twice_u) {
    // In single precision Newton's step doubles the root at no cost, so it starts from a quarter.
    constexpr Real kPart = Tables::kPartOfSquare;
    const Bundle bin = mantissa_bin(twice_u);
    const Bundle of_bin = multiply_add(exponent(twice_u), -2 * kPart * std::numbers::ln2_v<Real>,
                                       look_up(kTables.squared_radii.data(), bin));
    const Bundle r = multiply_add(half_mantissa(twice_u), look_up(kTables.inverses.data(), bin), Real{-1});
    const Bundle square = multiply_add(r, horner(r, scaled<kBinLogSingle, kBinLogDouble>(kPart)), of_bin);
    const Bundle inverse = inverse_sqrt(square);
    const Bundle root = multiply(square, inverse);
    if constexpr (kSingle) return multiply(root, negated_multiply_add(root, inverse, Real{3}));
    return refined_root(root, inverse);
  }

  // Turns a radius by the angle of a word, and takes both coordinates through a line.
  class Turner {
   public:
    HWY_INLINE Turner(Real slope, Real offset) : offset_(offset) {
      for (Real& coefficient : cosine_) coefficient *= slope;
      for (Real& coefficient : sine_) coefficient *= slope;
    }

    HWY_INLINE std::array<Bundle, 2> turn(const Bundle& radius, const Bundle& signed_word) const {
      constexpr Real kBinsPerWord = Tables::kBins * 0x1p-32;
      const Bundle bin = multiply_add(signed_word, kBinsPerWord, kRounder);
      const Bundle rest = multiply_add(signed_word, kBinsPerWord, subtract(kRounder, bin));
      const Bundle square = multiply(rest, rest);
      const Bundle across = multiply(multiply(radius, rest), horner(square, sine_));
      const Bundle along = multiply(radius, horner(square, cosine_));
      const Bundle cosine = look_up(kTables.cosines.data(), bin);
      const Bundle sine = look_up(kTables.sines.data(), bin);
      return {multiply_add(along, cosine, negated_multiply_add(across, sine, offset_)),
              multiply_add(along, sine, multiply_add(across, cosine, offset_))};
    }

   private:
    static constexpr long double kBinAngle = 2 * std::numbers::pi_v<long double> / Tables::kBins;
    static constexpr auto kCosine = scaled<kBinCosSingle, kBinCosDouble>(1, kBinAngle* kBinAngle);
    static constexpr auto kSine = scaled<kBinSinSingle, kBinSinDouble>(kBinAngle, kBinAngle* kBinAngle);
    std::remove_const_t<decltype(kCosine)> cosine_ = kCosine;
    std::remove_const_t<decltype(kSine)> sine_ = kSine;
    Real offset_;
  };
};

// NOLINTEND(modernize-avoid-c-arrays,portability-simd-intrinsics)

}  // namespace pathfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
