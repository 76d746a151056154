// A block adds each path's adjoints to the slots of the table entries that it read. It adds whole numbers in shared
// memory, since their order does not matter. All of its threads must make each call.
#pragma once

#include "cuda/device/block_sums.cuh"

namespace pathfold {

constexpr int kWindowSlots = 512;
// The unit is 2^-20 of the largest value.
constexpr int kScatterBits = 20;
static_assert(i64{kRound} << (kScatterBits + 1) < i64{1} << 31);

PATHFOLD_INLINE int* scatter_window() {
  __shared__ int window[kWindowSlots + 1];
  return window;
}

PATHFOLD_INLINE void prepare_scatter() {
  for (int i = static_cast<int>(threadIdx.x); i <= kWindowSlots; i += kPathThreads) scatter_window()[i] = 0;
}

// The bits of floats that are not negative, which have the order of the floats. NaN is the largest.
struct alignas(16) ScatterExtent {
  int lowest_slot;
  int highest_slot;
  int largest_size;
};

// No maximum here has a negated operand: ptxas 13.0 drops such a sign when it joins two of them for sm_90.
PATHFOLD_INLINE ScatterExtent extent_in_block(const Lanes& targets, const Lanes& first, const Lanes& second) {
  __shared__ ScatterExtent by_warp[kWarps];
  const auto bits_of = [](Real value) { return __float_as_int(static_cast<float>(value)); };
  const auto size_of = [](Real value) { return fabsf(static_cast<float>(value)); };
  int lowest = bits_of(targets.on[0]);
  int highest = lowest;
  float largest = 0;
#pragma unroll
  for (int i = 0; i < kLanes; ++i) {
    lowest = ::min(lowest, bits_of(targets.on[i]));
    highest = ::max(highest, bits_of(targets.on[i]));
    largest = hardware::max(largest, hardware::max(size_of(first.on[i]), size_of(second.on[i])));
  }
  ScatterExtent all{hardware::least_in_warp(lowest), hardware::largest_in_warp(highest),
                    hardware::largest_in_warp(bits_of(largest))};
  by_warp[threadIdx.x / kWarpThreads] = all;
  __syncthreads();
#pragma unroll
  for (const ScatterExtent other : by_warp) {
    all = {::min(all.lowest_slot, other.lowest_slot), ::max(all.highest_slot, other.highest_slot),
           ::max(all.largest_size, other.largest_size)};
  }
  return all;
}

// Adding this to a float of less than 2^22 leaves the nearest whole number in its last bits, without a conversion.
constexpr float kFloatRounder = 0x1.8p23F;
PATHFOLD_INLINE int whole_part_of(float plus_rounder) {
  return __float_as_int(plus_rounder) - __float_as_int(kFloatRounder);
}

// Moves the window's first `count` slots to the block's, and leaves it at 0. A unit that is NaN spoils them all.
PATHFOLD_INLINE void empty_window(Real* slots, int count, float unit) {
  __syncthreads();
#pragma unroll 1
  for (int i = static_cast<int>(threadIdx.x); i < count; i += kPathThreads) {
    const float sum = static_cast<float>(scatter_window()[i]) * unit;
    scatter_window()[i] = 0;
    if (sum != 0) atomicAdd(slots + i, static_cast<Real>(sum));
  }
}

// `targets` are whole numbers, and no NaN.
PATHFOLD_INLINE void scatter_pairs(Real* slots, const Lanes& targets, const Lanes& first, const Lanes& second) {
  constexpr int kFloatBias = 127;
  const ScatterExtent extent = extent_in_block(targets, first, second);
  const int exponent = ::max(extent.largest_size >> 23, kScatterBits + 1);
  const float per_unit = __int_as_float((2 * kFloatBias + kScatterBits - exponent) << 23);
  const float unit = __int_as_float(exponent <= 2 * kFloatBias ? (exponent - kScatterBits) << 23 : 0x7fc00000);
  const auto add_lane = [&](int lane, int seat) {
    int* pair = scatter_window() + seat;
    atomicAdd(pair, whole_part_of(fmaf(static_cast<float>(first.on[lane]), per_unit, kFloatRounder)));
    atomicAdd(pair + 1, whole_part_of(fmaf(static_cast<float>(second.on[lane]), per_unit, kFloatRounder)));
  };
  const auto lowest = static_cast<int>(__int_as_float(extent.lowest_slot));
  const auto highest = static_cast<int>(__int_as_float(extent.highest_slot));
  if (highest - lowest < kWindowSlots) {
    const float offset = kFloatRounder - __int_as_float(extent.lowest_slot);
#pragma unroll
    for (int i = 0; i < kLanes; ++i) add_lane(i, whole_part_of(static_cast<float>(targets.on[i]) + offset));
    // The next scatter has a barrier of its own before it adds.
    return empty_window(slots + lowest, highest - lowest + 2, unit);
  }
#pragma unroll 1
  for (int start = lowest; start <= highest; start += kWindowSlots) {
#pragma unroll
    for (int i = 0; i < kLanes; ++i) {
      const int seat = static_cast<int>(targets.on[i]) - start;
      if (static_cast<u32>(seat) < kWindowSlots) add_lane(i, seat);
    }
    empty_window(slots + start, ::min(highest - start + 2, kWindowSlots + 1), unit);
    __syncthreads();
  }
}

}  // namespace pathfold
