// Reads a table at a tile of indices. Highway includes this once per instruction set.
#if defined(PATHFOLD_SIMD_LOOKUP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PATHFOLD_SIMD_LOOKUP_INL
#undef PATHFOLD_SIMD_LOOKUP_INL
#else
#define PATHFOLD_SIMD_LOOKUP_INL
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "cpu/simd.hpp"
#include "cpu/simd_math-inl.hpp"
#include "cpu/simd_tables-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pathfold::HWY_NAMESPACE {

// A gather takes a cycle or two for each lane. The paths of a tile mostly read a short stretch of the table, and
// shuffling that in wide registers takes a few cycles for each vector.
template <class Real>
class VectorLookup {
  using D = typename BundleMath<Real>::D;
  using V = hn::Vec<D>;
  using IndexTag = hn::RebindToSigned<D>;
  using Index = hn::TFromD<IndexTag>;
  using Indices = hn::Vec<IndexTag>;
  using NarrowTag = hn::Rebind<std::int32_t, D>;
  static constexpr int kLanes = hn::MaxLanes(D());
#if HWY_TARGET <= HWY_AVX3
  static constexpr int kShuffled = 2 * kLanes;
  static constexpr int kLongestStretch = 8 * kShuffled;
#else
  static constexpr int kShuffled = kLanes;
  static constexpr int kLongestStretch = 2 * kShuffled;
#endif

 public:
  static void lookup(Real* out, const Real* table, int size, const Real* index) {
    const V last = hn::Set(D(), static_cast<Real>(size - 1));
    const auto clamped_at = [&](int i) PATHFOLD_VECTOR_LAMBDA {
      const V at = hn::Load(D(), index + i);
      return hn::Min(hn::IfThenElseZero(hn::Gt(at, hn::Zero(D())), at), last);
    };
    if (size <= 2 * kShuffled) {
      return shuffle<kShuffled>(out, table, size, size,
                                [&](int i) PATHFOLD_VECTOR_LAMBDA { return whole(clamped_at(i)); });
    }
#if HWY_TARGET <= HWY_AVX3
    HWY_ALIGN std::array<Index, kTilePaths> places;
    V lowest = last;
    V highest = hn::Zero(D());
    for (int i = 0; i < kTilePaths; i += kLanes) {
      const V clamped = clamped_at(i);
      lowest = hn::Min(lowest, clamped);
      highest = hn::Max(highest, clamped);
      hn::Store(whole(clamped), IndexTag(), &places[i]);
    }
    const int first = static_cast<int>(hn::GetLane(hn::MinOfLanes(D(), lowest)));
    const int length = static_cast<int>(hn::GetLane(hn::MaxOfLanes(D(), highest))) - first + 1;
    if (length <= kLongestStretch) {
      return shuffle<kShuffled>(out, table + first, size - first, length, [&, first](int i) PATHFOLD_VECTOR_LAMBDA {
        return hn::Sub(hn::Load(IndexTag(), &places[i]), hn::Set(IndexTag(), first));
      });
    }
    for (int i = 0; i < kTilePaths; i += kLanes) {
      hn::Store(hn::GatherIndex(D(), table, hn::Load(IndexTag(), &places[i])), D(), out + i);
    }
#else
    // Narrower registers seldom hold the stretch, and AVX2's gather is slower than plain loads on AMD processors.
    HWY_ALIGN std::array<std::int32_t, kTilePaths> places;
    for (int i = 0; i < kTilePaths; i += kLanes) hn::Store(narrow_whole(clamped_at(i)), NarrowTag(), &places[i]);
#pragma GCC unroll 8
    for (int i = 0; i < kTilePaths; ++i) out[i] = table[places[i]];
#endif
  }

 private:
  static HWY_INLINE hn::Vec<NarrowTag> narrow_whole(V number) {
    if constexpr (sizeof(Real) == 4) {
      return hn::ConvertTo(NarrowTag(), number);
    } else {
      return hn::DemoteTo(NarrowTag(), number);
    }
  }

  static HWY_INLINE Indices whole(V number) {
    if constexpr (sizeof(Real) == 4 || HWY_TARGET <= HWY_AVX3) {
      return hn::ConvertTo(IndexTag(), number);
    } else {
      return hn::PromoteTo(IndexTag(), narrow_whole(number));
    }
  }

  // Every place is below `length`.
  template <int room, class PlacesAt>
  static HWY_INLINE void shuffle(Real* out, const Real* table, int size, int length, PlacesAt places_at) {
    if constexpr (room < kLongestStretch) {
      if (length > room) return shuffle<2 * room>(out, table, size, length, places_at);
    }
    HWY_ALIGN std::array<Real, room> stretch;
    for (int i = 0; i < room; i += kLanes) {
      if (i + kLanes <= size) {
        hn::Store(hn::LoadU(D(), table + i), D(), &stretch[i]);
      } else {
        hn::Store(hn::Zero(D()), D(), &stretch[i]);
        if (i < size) hn::SafeCopyN(size - i, D(), table + i, &stretch[i]);
      }
    }
    for (int i = 0; i < kTilePaths; i += kLanes) hn::Store(pick<room>(stretch.data(), places_at(i)), D(), out + i);
  }

  // By the low bits of the places.
  template <int room>
  static HWY_INLINE V pick(const Real* stretch, Indices places) {
    if constexpr (room > kShuffled) {
      const auto is_high = hn::RebindMask(D(), hn::TestBit(places, hn::Set(IndexTag(), room / 2)));
      return hn::IfThenElse(is_high, pick<room / 2>(stretch + room / 2, places), pick<room / 2>(stretch, places));
    } else {
#if HWY_TARGET <= HWY_AVX3
      return bin_of(stretch, hn::BitCast(D(), places));
#else
      const Indices lanes = hn::And(places, hn::Set(IndexTag(), kLanes - 1));
      return hn::TableLookupLanes(hn::Load(D(), stretch), hn::IndicesFromVec(D(), lanes));
#endif
    }
  }
};

}  // namespace pathfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
