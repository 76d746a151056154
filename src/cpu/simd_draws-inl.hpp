// Philox4x32-10 and the draws of random/counter.hpp on vectors. Highway includes this once per instruction set.
#if defined(PATHFOLD_SIMD_DRAWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PATHFOLD_SIMD_DRAWS_INL
#undef PATHFOLD_SIMD_DRAWS_INL
#else
#define PATHFOLD_SIMD_DRAWS_INL
#endif

#include <hwy/highway.h>

#include "cpu/simd.hpp"
#include "cpu/simd_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pathfold::HWY_NAMESPACE {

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

// Fills `words` with the tile's words in the order of its lanes.
HWY_INLINE void philox_tile(u32* HWY_RESTRICT words, const TileCounter& counter) {
  const PairTag pairs;
  const int half = static_cast<int>(hn::Lanes(pairs));
  const u64 first_call = counter.first_path / kPathsPerCall;
  const Pairs even_calls = hn::Add(hn::Iota(pairs, 0), hn::Iota(pairs, first_call));
  for (int call = 0; call < kTileCalls; call += 2 * half) {
    PhiloxLanes even{hn::Set(pairs, counter.step), hn::Set(pairs, counter.factor_word),
                     hn::Add(even_calls, hn::Set(pairs, call)), hn::Set(pairs, first_call >> 32)};
    PhiloxLanes odd = even;
    odd.z = hn::Add(even.z, hn::Set(pairs, 1));
#pragma GCC unroll 10
    for (int round = 0; round < kPhiloxRounds; ++round) {
      const PhiloxKey key = round_key(counter.seed, round);
      const Pairs low = hn::BitCast(pairs, hn::Set(WordTag(), key.low));
      const Pairs high = hn::BitCast(pairs, hn::Set(WordTag(), key.high));
      even.round(low, high);
      odd.round(low, high);
    }
    const auto put = [&](int word, Pairs of_even, Pairs of_odd) HWY_ATTR {
      const Words merged =
          hn::OddEven(hn::BitCast(WordTag(), hn::ShiftLeft<32>(of_odd)), hn::BitCast(WordTag(), of_even));
      hn::Store(merged, WordTag(), &words[word * kTileCalls + call]);
    };
    put(0, even.x, odd.x);
    put(1, even.y, odd.y);
    put(2, even.z, odd.z);
    put(3, even.w, odd.w);
  }
}

template <class Real>
struct VectorDraws {
  using Ops = VectorOps<Real>;
  using D = typename Ops::D;
  using V = typename Ops::V;
  using Narrow = hn::Rebind<u32, D>;
  static constexpr int kLanes = hn::MaxLanes(D());

  static HWY_INLINE V from_signed(hn::Vec<Narrow> word) {
    const auto number = hn::BitCast(hn::RebindToSigned<Narrow>(), word);
    if constexpr (Ops::kSingle) {
      return hn::ConvertTo(D(), number);
    } else {
      return hn::PromoteTo(D(), number);
    }
  }

  // (word + 1/2) / 2^32. In single precision the largest words round to 1.
  static HWY_INLINE V fraction(hn::Vec<Narrow> word) {
    if constexpr (Ops::kSingle) {
      return hn::MulAdd(hn::ConvertTo(D(), word), Ops::all(0x1p-32), Ops::all(0x1p-33));
    } else {
      const V centred = from_signed(hn::Xor(word, hn::Set(Narrow(), 1U << 31)));
      return hn::MulAdd(centred, Ops::all(0x1p-32), Ops::all(0.5 + 0x1p-33));
    }
  }

  static void uniform(Real* HWY_RESTRICT out, const TileCounter& counter) {
    HWY_ALIGN std::array<u32, kTilePaths> words;
    philox_tile(words.data(), counter);
    const V below_one = Ops::all(1 - std::numeric_limits<Real>::epsilon() / 2);
    for (int i = 0; i < kTilePaths; i += kLanes) {
      hn::Store(hn::Min(fraction(hn::Load(Narrow(), &words[i])), below_one), D(), out + i);
    }
  }

  static void normal(Real* HWY_RESTRICT out, const TileCounter& counter) {
    HWY_ALIGN std::array<u32, kTilePaths> words;
    philox_tile(words.data(), counter);
    // Two short loops overlap their long chains of latency better than one long loop.
    for (int pair = 0; pair < kTilePaths; pair += 2 * kTileCalls) {
      for (int i = pair; i < pair + kTileCalls; i += kLanes) {
        const V logarithm = hn::Log(D(), fraction(hn::Load(Narrow(), &words[i])));
        hn::Store(hn::Mul(logarithm, Ops::all(-2)), D(), out + i);
      }
    }
    for (int pair = 0; pair < kTilePaths; pair += 2 * kTileCalls) {
      for (int i = pair; i < pair + kTileCalls; i += kLanes) {
        rotate(hn::Sqrt(hn::Load(D(), out + i)), hn::Load(Narrow(), &words[i + kTileCalls]), out + i);
      }
    }
  }

 private:
  // The angle is t pi / 2 with |t| < 1, plus half a turn where the word's top two bits differ.
  static HWY_INLINE void rotate(V radius, hn::Vec<Narrow> word, Real* out) {
    const V t = hn::MulAdd(from_signed(hn::ShiftLeft<1>(word)), Ops::all(0x1p-31), Ops::all(0x1p-31));
    const V flipped = from_signed(hn::Add(word, hn::Set(Narrow(), 1U << 30)));
    const V signed_radius = hn::CopySign(radius, flipped);
    const V t2 = hn::Mul(t, t);
    V cosine;
    V sine_over_t;
    if constexpr (Ops::kSingle) {
      cosine = Ops::polynomial(t2, kHalfTurnCosSingle);
      sine_over_t = Ops::polynomial(t2, kHalfTurnSinSingle);
    } else {
      cosine = Ops::polynomial(t2, kHalfTurnCosDouble);
      sine_over_t = Ops::polynomial(t2, kHalfTurnSinDouble);
    }
    hn::Store(hn::Mul(signed_radius, cosine), D(), out);
    hn::Store(hn::Mul(hn::Mul(signed_radius, t), sine_over_t), D(), out + kTileCalls);
  }
};

}  // namespace pathfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
