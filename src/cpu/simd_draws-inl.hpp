// Philox4x32-10 and the draws of random/counter.hpp on vectors. Highway includes this once per instruction set.
#if defined(PATHFOLD_SIMD_DRAWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PATHFOLD_SIMD_DRAWS_INL
#undef PATHFOLD_SIMD_DRAWS_INL
#else
#define PATHFOLD_SIMD_DRAWS_INL
#endif

#include <hwy/highway.h>

#include "cpu/simd.hpp"
#include "cpu/simd_math-inl.hpp"
#include "random/sobol.hpp"

HWY_BEFORE_NAMESPACE();
namespace pathfold::HWY_NAMESPACE {

// sin(pi t / 2) / t and cos(pi t / 2) in powers of t^2, for |t| <= 1. Errors: 7e-9, 3e-10; 4e-19, 4e-18.
constexpr float kHalfTurnSinSingle[] = {1.5707963200386017F, -0.6459637595835394F, 0.0796899183290285F,
                                        -0.0046741438381517775F, 0.0001516717036640896F};
constexpr float kHalfTurnCosSingle[] = {1.0F,
                                        -1.2337005342322365F,
                                        0.2536693221726959F,
                                        -0.02086268670922735F,
                                        0.0009177229241995567F,
                                        -2.3824152439014107e-05F};
constexpr double kHalfTurnSinDouble[] = {1.5707963267948966,     -0.6459640975062462,    0.07969262624616565,
                                         -0.004681754135304255,  0.0001604411847130916,  -3.5988430204672576e-06,
                                         5.6921364280986254e-08, -6.684416831856085e-10, 5.87297574479995e-12};
constexpr double kHalfTurnCosDouble[] = {1.0,
                                         -1.233700550136169,
                                         0.25366950790103104,
                                         -0.02086348076317886,
                                         0.0009192602739434877,
                                         -2.5202039782228713e-05,
                                         4.7108307433635577e-07,
                                         -6.382235924529259e-09,
                                         6.3317327178079e-11};

using WordTag = hn::ScalableTag<u32>;
using PairTag = hn::ScalableTag<u64>;
using Words = hn::Vec<WordTag>;
using Pairs = hn::Vec<PairTag>;

// One Philox state per 64-bit lane. Each word is in the low half, and the high half is never read.
struct PhiloxLanes {
  Pairs x, y, z, w;

  static HWY_INLINE Pairs times(Pairs word, u32 multiplier) {
    return hn::MulEven(hn::BitCast(WordTag(), word), hn::Set(WordTag(), multiplier));
  }
  static HWY_INLINE Pairs high_half(Pairs product) {
    return hn::BitCast(PairTag(), hn::Shuffle2301(hn::BitCast(WordTag(), product)));
  }

  HWY_INLINE void round(Pairs key_low, Pairs key_high) {
    const Pairs first = times(x, 0xD2511F53);
    const Pairs second = times(z, 0xCD9E8D57);
    x = hn::Xor3(high_half(second), y, key_low);
    z = hn::Xor3(high_half(first), w, key_high);
    y = second;
    w = first;
  }
};

// Each round waits for the last, so as many states advance side by side as the registers hold.
constexpr int kStatePairs = HWY_TARGET == HWY_AVX3 ? 2 : 1;
constexpr int kCallsAtOnce = kStatePairs * hn::MaxLanes(WordTag());

// Fills `words` with the tile's words in the order of its lanes, and calls done(first call) after each kCallsAtOnce.
template <class Done>
HWY_INLINE void philox_tile(u32* HWY_RESTRICT words, const TileCounter& counter, Done done) {
  const PairTag pairs;
  constexpr int kLanes = hn::MaxLanes(WordTag());
  const u64 first_call = counter.first_path / kPathsPerCall;
  const Pairs even_calls = hn::Add(hn::Iota(pairs, 0), hn::Iota(pairs, first_call));
  for (int call = 0; call < kTileCalls; call += kCallsAtOnce) {
    // Of a pair, one state has the even calls and one the odd.
    std::array<PhiloxLanes, 2 * kStatePairs> states;
#pragma GCC unroll 4
    for (int i = 0; i < 2 * kStatePairs; ++i) {
      states[i] = {hn::Set(pairs, counter.step), hn::Set(pairs, counter.factor_word),
                   hn::Add(even_calls, hn::Set(pairs, call + i / 2 * kLanes + i % 2)),
                   hn::Set(pairs, first_call >> 32)};
    }
#pragma GCC unroll 10
    for (int round = 0; round < kPhiloxRounds; ++round) {
      const PhiloxKey& key = counter.keys[round];
      const Pairs low = hn::BitCast(pairs, hn::Set(WordTag(), key.low));
      const Pairs high = hn::BitCast(pairs, hn::Set(WordTag(), key.high));
#pragma GCC unroll 4
      for (PhiloxLanes& state : states) state.round(low, high);
    }
#pragma GCC unroll 2
    for (int pair = 0; pair < kStatePairs; ++pair) {
      const auto put = [&](int word, Pairs PhiloxLanes::*field) PATHFOLD_VECTOR_LAMBDA {
        const Words odd = hn::Shuffle2301(hn::BitCast(WordTag(), states[2 * pair + 1].*field));
        hn::Store(hn::OddEven(odd, hn::BitCast(WordTag(), states[2 * pair].*field)), WordTag(),
                  &words[word * kTileCalls + call + pair * kLanes]);
      };
      put(0, &PhiloxLanes::x);
      put(1, &PhiloxLanes::y);
      put(2, &PhiloxLanes::z);
      put(3, &PhiloxLanes::w);
    }
    done(call);
  }
}

template <class Real>
struct VectorDraws {
  using Math = BundleMath<Real>;
  using Bundle = typename Math::Bundle;
  using D = typename Math::D;
  using V = typename Math::V;
  using Narrow = hn::Rebind<u32, D>;
  static constexpr int kLanes = hn::MaxLanes(D());

  static HWY_INLINE V from_signed(hn::Vec<Narrow> word) {
    const auto number = hn::BitCast(hn::RebindToSigned<Narrow>(), word);
    if constexpr (Math::kSingle) {
      return hn::ConvertTo(D(), number);
    } else {
      return hn::PromoteTo(D(), number);
    }
  }

  // (word + 1/2) / 2^32. In single precision the largest words round to 1.
  static HWY_INLINE V fraction(hn::Vec<Narrow> word) {
    if constexpr (Math::kSingle) {
      return hn::MulAdd(hn::ConvertTo(D(), word), Math::all(0x1p-32), Math::all(0x1p-33));
    } else {
      const V centred = from_signed(hn::Xor(word, hn::Set(Narrow(), 1U << 31)));
      return hn::MulAdd(centred, Math::all(0x1p-32), Math::all(0.5 + 0x1p-33));
    }
  }

  static void uniform(Real* HWY_RESTRICT out, const TileCounter& counter) {
    HWY_ALIGN std::array<u32, kTilePaths> words;
    philox_tile(words.data(), counter, [](int /*call*/) {});
    const V below_one = Math::all(1 - std::numeric_limits<Real>::epsilon() / 2);
    for (int i = 0; i < kTilePaths; i += kLanes) {
      hn::Store(hn::Min(fraction(hn::Load(Narrow(), &words[i])), below_one), D(), out + i);
    }
  }

  // A tile is one value of every digit but the lowest. The compiler vectorises the inner loop.
  static void sobol(Real* HWY_RESTRICT out, const TileCounter& counter, const u32* HWY_RESTRICT table, int dimension) {
    static_assert(kTileCalls == 1 << kSobolDigitBits);
    const u64 call = counter.first_path / kPathsPerCall;
    const u64 key = scramble_key(counter.seed, counter.factor_word, call, dimension);
    const u32* sums = table + static_cast<std::size_t>(dimension) * kSobolWords;
    u32 of_tile = 0;
    for (int digit = 1; digit < kSobolDigits; ++digit) of_tile ^= sums[sobol_slot(static_cast<u32>(call), digit)];
    for (int path = 0; path < kPathsPerCall; ++path, out += kTileCalls) {
      const u32 of_path = of_tile ^ sums[path];
      for (int i = 0; i < kTileCalls; ++i) out[i] = scrambled<Real>(of_path ^ sums[kPathsPerCall + i], key);
    }
  }

  static void normal(Real* HWY_RESTRICT out, const TileCounter& counter) {
    HWY_ALIGN std::array<u32, kTilePaths> words;
    // The logarithms' divisions run beside Philox, which leaves the divider to the roots later on.
    philox_tile(words.data(), counter, [&](int call) PATHFOLD_VECTOR_LAMBDA {
#pragma GCC unroll 8
      for (int k = 0; k < 2 * kCallsAtOnce / kLanes; ++k) {
        const int i = call + k % 2 * 2 * kTileCalls + k / 2 * kLanes;
        const auto [exponent, s] = Math::split(fraction(hn::Load(Narrow(), &words[i])));
        hn::Store(exponent, D(), out + i);
        hn::Store(s, D(), out + i + kTileCalls);
      }
    });
    for (int pair = 0; pair < kTilePaths; pair += 2 * kTileCalls) {
      for (int i = pair; i < pair + kTileCalls; i += Math::kBundleLanes) box_muller(&words[i], out + i);
    }
  }

 private:
  // `out` holds the radii's split fractions. Their second parts, the angles' words and the second draws lie kTileCalls
  // on.
  static HWY_INLINE void box_muller(const u32* HWY_RESTRICT words, Real* HWY_RESTRICT out) {
    const Bundle squared_radius = Math::template log_of<-2>(Math::load(out), Math::load(out + kTileCalls));
    const Bundle radius = Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA { return hn::Sqrt(squared_radius.of[i]); });
    // As a signed number the word gives half the angle, t pi / 2 with |t| < 1. Doubling it costs less than any other
    // way to reach the whole turn, and its polynomials run while the divider works on the roots.
    const Bundle t = Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA {
      return hn::MulAdd(from_signed(hn::Load(Narrow(), &words[kTileCalls + i * kLanes])), Math::all(0x1p-31),
                        Math::all(0x1p-32));
    });
    const Bundle square = Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA { return hn::Mul(t.of[i], t.of[i]); });
    const Bundle twice_cosine = Math::template polynomial<kHalfTurnCosSingle, kHalfTurnCosDouble, 2>(square);
    const Bundle sine_over_t = Math::template polynomial<kHalfTurnSinSingle, kHalfTurnSinDouble>(square);
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const V sine = hn::Mul(t.of[i], sine_over_t.of[i]);
      const V along = hn::Mul(radius.of[i], sine);
      hn::Store(hn::NegMulAdd(along, hn::Add(sine, sine), radius.of[i]), D(), &out[i * kLanes]);
      hn::Store(hn::Mul(along, twice_cosine.of[i]), D(), &out[kTileCalls + i * kLanes]);
    }
  }
};

}  // namespace pathfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
