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
#include "cpu/simd_tables-inl.hpp"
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
constexpr int kStates = HWY_TARGET <= HWY_AVX3 ? 4 : 2;
constexpr int kWordLanes = hn::MaxLanes(WordTag());
using PhiloxStates = std::array<PhiloxLanes, kStates>;

// Lane j of state i makes the call numbered first_call + stride j + offset_of(i). No carry reaches the top word.
template <int stride, class OffsetOf>
HWY_INLINE PhiloxStates philox(const TileCounter& counter, u64 first_call, OffsetOf offset_of) {
  const PairTag pairs;
  const Pairs calls = hn::Add(hn::ShiftLeft<stride - 1>(hn::Iota(pairs, 0)), hn::Set(pairs, first_call));
  PhiloxStates states;
#pragma GCC unroll 4
  for (int i = 0; i < kStates; ++i) {
    states[i] = {hn::Add(calls, hn::Set(pairs, offset_of(i))), hn::Set(pairs, counter.step),
                 hn::Set(pairs, first_call >> 32), hn::Set(pairs, counter.factor_word)};
  }
#pragma GCC unroll 10
  for (int round = 0; round < kPhiloxRounds; ++round) {
    const PhiloxKey& key = counter.keys[round];
    const Pairs low = hn::BitCast(pairs, hn::Set(WordTag(), key.low));
    const Pairs high = hn::BitCast(pairs, hn::Set(WordTag(), key.high));
#pragma GCC unroll 4
    for (PhiloxLanes& state : states) state.round(low, high);
  }
  return states;
}

HWY_INLINE Words interleaved(Pairs even, Pairs odd) {
  return hn::OddEven(hn::Shuffle2301(hn::BitCast(WordTag(), odd)), hn::BitCast(WordTag(), even));
}

// A word for each lane of the tile.
HWY_INLINE void uniform_words(u32* HWY_RESTRICT words, const TileCounter& counter) {
  for (int call = 0; call < kTileCalls; call += kStates / 2 * kWordLanes) {
    // Of two states, one has the even calls and one the odd.
    const PhiloxStates states =
        philox<2>(counter, counter.first_path / kPathsPerCall + call, [](int i) { return i / 2 * kWordLanes + i % 2; });
#pragma GCC unroll 2
    for (int i = 0; i < kStates; i += 2) {
      u32* to = &words[call + i / 2 * kWordLanes];
      hn::Store(interleaved(states[i].x, states[i + 1].x), WordTag(), to);
      hn::Store(interleaved(states[i].y, states[i + 1].y), WordTag(), to + kTileCalls);
      hn::Store(interleaved(states[i].z, states[i + 1].z), WordTag(), to + 2 * kTileCalls);
      hn::Store(interleaved(states[i].w, states[i + 1].w), WordTag(), to + 3 * kTileCalls);
    }
  }
}

// The radius's word in the lane of a pair's first path, and the angle's in that of its second.
HWY_INLINE void normal_words(u32* HWY_RESTRICT words, const TileCounter& counter) {
  for (int lane = 0; lane < kTileCalls; lane += kStates * kWordLanes) {
    const PhiloxStates states =
        philox<1>(counter, counter.first_path / kNormalsPerCall + lane / 2, [](int i) { return i * kWordLanes / 2; });
    const auto put = [](Words word, u32* to) PATHFOLD_VECTOR_LAMBDA {
      hn::Store(word, WordTag(), to);
      hn::Store(hn::Mul(word, hn::Set(WordTag(), kAngleMultiplier)), WordTag(), to + kTileCalls);
    };
#pragma GCC unroll 4
    for (int i = 0; i < kStates; ++i) {
      put(interleaved(states[i].x, states[i].z), &words[lane + i * kWordLanes]);
      put(interleaved(states[i].y, states[i].w), &words[lane + i * kWordLanes + 2 * kTileCalls]);
    }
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

  // factor (word + 1/2) / 2^32. In single precision the largest words would round to the factor itself.
  template <int factor = 1>
  static HWY_INLINE V fraction(hn::Vec<Narrow> word) {
    if constexpr (Math::kSingle) {
      const V rounded = hn::MulAdd(hn::ConvertTo(D(), word), Math::all(factor * 0x1p-32), Math::all(factor * 0x1p-33));
      return hn::Min(rounded, Math::all(factor * (1 - 0x1p-24)));
    } else {
      const V centred = from_signed(hn::Xor(word, hn::Set(Narrow(), 1U << 31)));
      return hn::MulAdd(centred, Math::all(factor * 0x1p-32), Math::all(factor * (0.5 + 0x1p-33)));
    }
  }

  static void uniform(Real* HWY_RESTRICT out, const TileCounter& counter) {
    HWY_ALIGN std::array<u32, kTilePaths> words;
    uniform_words(words.data(), counter);
    for (int i = 0; i < kTilePaths; i += kLanes) hn::Store(fraction(hn::Load(Narrow(), &words[i])), D(), out + i);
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

  // Short loops with independent turns keep more of the processor busy than one long chain would.
  static void normal(Real* out, const TileCounter& counter, const DrawLine<Real>& line) {
    HWY_ALIGN std::array<u32, kTilePaths> words;
    HWY_ALIGN std::array<Real, kTilePaths> radii;
    normal_words(words.data(), counter);
    const auto for_each_pair = [](auto visit) PATHFOLD_VECTOR_LAMBDA {
#pragma GCC unroll 2
      for (int pair = 0; pair < kTilePaths; pair += 2 * kTileCalls) {
        for (int i = pair; i < pair + kTileCalls; i += Math::kBundleLanes) visit(i);
      }
    };
    const auto convert = [&](int first, auto conversion) PATHFOLD_VECTOR_LAMBDA {
      return Math::each(
          [&](int i) PATHFOLD_VECTOR_LAMBDA { return conversion(hn::Load(Narrow(), &words[first + i * kLanes])); });
    };
    const auto put = [out, base = line.base](int first, const Bundle& drawn) PATHFOLD_VECTOR_LAMBDA {
      if (base == nullptr) return Math::store(drawn, out + first);
      const Bundle before = Math::load(base + first);
      Math::store(Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA { return hn::Add(before.of[i], drawn.of[i]); }),
                  out + first);
    };
#if HWY_TARGET <= HWY_AVX3
    for_each_pair([&](int i) PATHFOLD_VECTOR_LAMBDA {
      Math::store(TableMath<Real>::radius(convert(i, fraction<2>)), &radii[i]);
    });
    const typename TableMath<Real>::Turner turner(line.slope, line.offset);
#else
    // The logarithms' divisions come first, which leaves the divider to the roots later on.
    for_each_pair([&](int first) PATHFOLD_VECTOR_LAMBDA {
#pragma GCC unroll 4
      for (int i = first; i < first + Math::kBundleLanes; i += kLanes) {
        const auto [exponent, s] = Math::split(fraction(hn::Load(Narrow(), &words[i])));
        hn::Store(exponent, D(), &radii[i]);
        hn::Store(s, D(), &radii[i + kTileCalls]);
      }
    });
#endif
    for_each_pair([&](int i) PATHFOLD_VECTOR_LAMBDA {
      const Bundle angles = convert(i + kTileCalls, from_signed);
#if HWY_TARGET <= HWY_AVX3
      const std::array<Bundle, 2> pair = turner.turn(Math::load(&radii[i]), angles);
#else
      const std::array<Bundle, 2> pair = box_muller(&radii[i], angles, line);
#endif
      put(i, pair[0]);
      put(i + kTileCalls, pair[1]);
    });
  }

 private:
  // From the radii's split fractions, whose second parts lie kTileCalls on.
  static HWY_INLINE std::array<Bundle, 2> box_muller(const Real* split, const Bundle& signed_word,
                                                     const DrawLine<Real>& line) {
    const Bundle squared_radius = Math::template log_of<-2>(Math::load(split), Math::load(split + kTileCalls));
    const Bundle radius = Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA { return hn::Sqrt(squared_radius.of[i]); });
    // As a signed number the word gives half the angle, t pi / 2 with |t| < 1. Doubling it costs less than any other
    // way to reach the whole turn, and its polynomials run while the divider works on the roots.
    const Bundle t = Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA {
      return hn::MulAdd(signed_word.of[i], Math::all(0x1p-31), Math::all(0x1p-32));
    });
    const Bundle square = Math::each([&](int i) PATHFOLD_VECTOR_LAMBDA { return hn::Mul(t.of[i], t.of[i]); });
    const Bundle twice_cosine = Math::template polynomial<kHalfTurnCosSingle, kHalfTurnCosDouble, 2>(square);
    const Bundle sine_over_t = Math::template polynomial<kHalfTurnSinSingle, kHalfTurnSinDouble>(square);
    std::array<Bundle, 2> pair;
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const V sine = hn::Mul(t.of[i], sine_over_t.of[i]);
      const V scaled = hn::Mul(radius.of[i], Math::all(line.slope));
      const V along = hn::Mul(scaled, sine);
      pair[0].of[i] = hn::Add(hn::NegMulAdd(along, hn::Add(sine, sine), scaled), Math::all(line.offset));
      pair[1].of[i] = hn::MulAdd(along, twice_cosine.of[i], Math::all(line.offset));
    }
    return pair;
  }
};

}  // namespace pathfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
