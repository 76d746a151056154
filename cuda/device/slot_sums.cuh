// A block adds its paths' adjoints to its slots, with a result that no scheduling changes. All of its threads must make
// each call. Barriers order the additions to a slot, which are atomic only so that no thread waits for memory.
#pragma once

#include "cuda/adjoint_arguments.hpp"
#include "cuda/device/block_sums.cuh"

namespace pathfold {

constexpr u32 kAllOfWarp = 0xffffffff;

// Numbers that one instruction moves.
constexpr int kWidestPiece = 16 / sizeof(Real);
template <int size>
struct alignas(size * sizeof(Real)) Piece {
  Real on[size];
};

// Collects a row of the threads' sums for each of several slots, and then adds up all rows at once. That takes half the
// instructions of a reduction for each.
class SlotSums {
 public:
  // Up to kSumsBetweenChecks calls of `add` may follow.
  PATHFOLD_INLINE void make_room(Real* slots) {
    if (filled_ > kRows - kSumsBetweenChecks) flush(slots);
  }

  PATHFOLD_INLINE void add(Real slot, const Lanes& values) {
    Real sum = values.on[0];
#pragma unroll
    for (int i = 1; i < kLanes; ++i) sum += values.on[i];
#pragma unroll
    for (int bit = 1; bit < kThreadsPerSum; bit *= 2) sum += __shfl_xor_sync(kAllOfWarp, sum, bit);
    Row& row = rows()[filled_++];
    row.sums[threadIdx.x / kThreadsPerSum] = sum;
    row.slot[0] = slot;
  }

  PATHFOLD_INLINE void flush(Real* slots) {
    if (filled_ > 0) add_up(slots, filled_);
    filled_ = 0;
  }

 private:
  static constexpr int kRowLength = kLanes < kPathsPerCall ? kBlockThreads : kPathThreads;
  static constexpr int kThreadsPerSum = kPathThreads / kRowLength;
  static constexpr int kRows = PATHFOLD_SINGLE && kRowLength == kBlockThreads ? 32 : 16;
  static constexpr int kThreadsPerRow = kRowLength / kRows;

  struct alignas(16) Row {
    Real sums[kRowLength];
    Real slot[kThreadsPerRow * kWidestPiece];  // the rest puts the next row in other banks
  };

  static PATHFOLD_INLINE Row* rows() {
    __shared__ Row memory[kRows];
    return memory;
  }

  static __device__ __noinline__ void add_up(Real* slots, int filled) {
    const int row = static_cast<int>(threadIdx.x) / kThreadsPerRow;
    const int part = static_cast<int>(threadIdx.x) % kThreadsPerRow;
    __syncthreads();
    if (static_cast<int>(threadIdx.x) / kWarpThreads * (kWarpThreads / kThreadsPerRow) < filled) {
      const auto* mine = reinterpret_cast<const Piece<kWidestPiece>*>(rows()[row].sums) + part;
      Real sum = 0;
#pragma unroll
      for (int i = 0; i < kRowLength / kWidestPiece; i += kThreadsPerRow) {
        const auto piece = mine[i];
#pragma unroll
        for (int k = 0; k < kWidestPiece; k += 2) sum += piece.on[k] + piece.on[k + 1];
      }
#pragma unroll
      for (int bit = 1; bit < kThreadsPerRow; bit *= 2) sum += __shfl_xor_sync(kAllOfWarp, sum, bit);
      if (part == 0 && row < filled) atomicAdd(slots + static_cast<int>(rows()[row].slot[0]), sum);
    }
    __syncthreads();
  }

  int filled_ = 0;
};

}  // namespace pathfold
