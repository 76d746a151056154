// A block adds its paths' adjoints to its slots, with a result that no scheduling changes. All of its threads must make
// each call. Barriers order the additions to a slot, which are atomic only so that no thread waits for memory.
#pragma once

#include "cuda/device/block_sums.cuh"

namespace pathfold {

constexpr u32 kAllOfWarp = 0xffffffff;

// Collects a row of the threads' sums for each of several slots, and then adds up all rows at once. That takes about
// half the instructions of a reduction for each.
class SlotSums {
 public:
  PATHFOLD_INLINE void add(Real* slots, int slot, const Lanes& values) {
    Real sum = values.on[0];
#pragma unroll
    for (int i = 1; i < kLanes; ++i) sum += values.on[i];
    rows()[filled_ * kPathThreads + threadIdx.x] = sum;
    if (static_cast<int>(threadIdx.x) / kThreadsPerRow == filled_) my_slot_ = slot;
    if (++filled_ == kRows) flush(slots);
  }

  PATHFOLD_INLINE void flush(Real* slots) {
    if (filled_ > 0) add_up(slots + my_slot_, filled_);
    filled_ = 0;
  }

 private:
  static constexpr int kThreadsPerRow = 8;
  static constexpr int kRows = kPathThreads / kThreadsPerRow;

  struct alignas(16) Four {
    Real of[4];
  };

  static PATHFOLD_INLINE Real* rows() {
    __shared__ Four memory[kRows * kPathThreads / 4];
    return memory[0].of;
  }

  static __device__ __noinline__ void add_up(Real* my_slot, int filled) {
    const int row = static_cast<int>(threadIdx.x) / kThreadsPerRow;
    const int part = static_cast<int>(threadIdx.x) % kThreadsPerRow;
    __syncthreads();
    if (row / (kWarpThreads / kThreadsPerRow) * (kWarpThreads / kThreadsPerRow) < filled) {
      const Four* mine = reinterpret_cast<const Four*>(rows() + row * kPathThreads) + part;
      Real sum = 0;
#pragma unroll
      for (int i = 0; i < kPathThreads / 4; i += kThreadsPerRow) {
        const Four four = mine[i];
        sum += (four.of[0] + four.of[1]) + (four.of[2] + four.of[3]);
      }
#pragma unroll
      for (int bit = 1; bit < kThreadsPerRow; bit *= 2) sum += __shfl_xor_sync(kAllOfWarp, sum, bit);
      if (part == 0 && row < filled) atomicAdd(my_slot, sum);
    }
    __syncthreads();
  }

  int filled_ = 0;
  int my_slot_ = 0;
};

// A scatter adds whole numbers in shared memory, since their order does not matter. Its unit is 2^-20 of the largest.
constexpr int kWindowSlots = 512;
constexpr int kScatterBits = 20;
static_assert(i64{kRound} << (kScatterBits + 1) < i64{1} << 31);

PATHFOLD_INLINE int* scatter_window() {
  __shared__ int window[kWindowSlots + 1];
  return window;
}

PATHFOLD_INLINE void prepare_scatter() {
  for (int i = static_cast<int>(threadIdx.x); i <= kWindowSlots; i += kPathThreads) scatter_window()[i] = 0;
}

struct alignas(16) ScatterExtent {
  int minus_lowest;  // of the slots that get anything
  int highest;
  int largest_bits;  // of a size, as a float; NaN is the largest

  PATHFOLD_INLINE void include(const ScatterExtent& other) {
    minus_lowest = ::max(minus_lowest, other.minus_lowest);
    highest = ::max(highest, other.highest);
    largest_bits = ::max(largest_bits, other.largest_bits);
  }
};

PATHFOLD_INLINE ScatterExtent of_whole_block(ScatterExtent mine) {
  __shared__ ScatterExtent by_warp[kPathThreads / kWarpThreads];
  by_warp[threadIdx.x / kWarpThreads] = {hardware::largest_in_warp(mine.minus_lowest),
                                         hardware::largest_in_warp(mine.highest),
                                         hardware::largest_in_warp(mine.largest_bits)};
  __syncthreads();
#pragma unroll
  for (const ScatterExtent& of_warp : by_warp) mine.include(of_warp);
  return mine;
}

PATHFOLD_INLINE void scatter_pairs(Real* slots, const Lanes& targets, const Lanes& first, const Lanes& second) {
  constexpr int kNowhere = 1 << 30;
  constexpr int kFloatBias = 127;
  const auto bits_of = [](Real value) { return __float_as_int(static_cast<float>(value)) & 0x7fffffff; };
  int target[kLanes];
  ScatterExtent extent{-kNowhere, 0, 0};
#pragma unroll
  for (int i = 0; i < kLanes; ++i) {
    const int bits = ::max(bits_of(first.on[i]), bits_of(second.on[i]));
    const int slot = static_cast<int>(targets.on[i]);
    target[i] = bits == 0 ? kNowhere : slot;
    extent.include({-target[i], slot, bits});
  }
  extent = of_whole_block(extent);

  const int exponent = ::max(extent.largest_bits >> 23, kScatterBits + 1);
  const Real per_unit = __int_as_float((2 * kFloatBias + kScatterBits - exponent) << 23);
  const bool is_finite = exponent <= 2 * kFloatBias;
  const Real unit = __int_as_float(is_finite ? (exponent - kScatterBits) << 23 : 0x7fc00000);
  int* window = scatter_window();
  int start = -extent.minus_lowest;
  do {
#pragma unroll
    for (int i = 0; i < kLanes; ++i) {
      const int seat = target[i] - start;
      if (static_cast<u32>(seat) >= kWindowSlots || target[i] == kNowhere) continue;
      atomicAdd(window + seat, __float2int_rn(static_cast<float>(first.on[i] * per_unit)));
      atomicAdd(window + seat + 1, __float2int_rn(static_cast<float>(second.on[i] * per_unit)));
    }
    __syncthreads();
    const int last = ::min(extent.highest - start + 1, kWindowSlots);
    for (int i = static_cast<int>(threadIdx.x); i <= last; i += kPathThreads) {
      const int units = window[i];
      window[i] = 0;
      if (units != 0 || !is_finite) atomicAdd(slots + start + i, static_cast<Real>(units) * unit);
    }
    start += kWindowSlots;
    // The next scatter has a barrier of its own before it adds.
    if (start <= extent.highest) __syncthreads();
  } while (start <= extent.highest);
}

}  // namespace pathfold
