// The kernel that fits all dates of a TrainingSet, with no call on the host between them.
//
// A date has a task for each part of the paths, and then one for each slice of the moments, which adds up the parts.
// The block that ends the last slice fits the date. Blocks take the tasks in order and wait only for earlier ones,
// which running blocks have taken. So any number of blocks finishes, in any order, and gives the same bits.
#pragma once

#include "cuda/device/sweep_moments.cuh"

namespace pathfold {

constexpr int kSlices = slices_in(kShape);
constexpr int kSliceShares = kBlockThreads / kSliceMoments;
static_assert(kMostFitSquares <= kBlockThreads && kBlockThreads <= squares_in({kMostTerms + kFitSide}, kFitSide));

struct FittingBlock {
  static constexpr int kHeldSquares = 1;

  static PATHFOLD_INLINE void barrier() { __syncthreads(); }
  // A division would add a branch to the time that each term waits.
  static PATHFOLD_INLINE double inverse(double x) {
    const double rough = hardware::rough_reciprocal(x);
    const double error = fma(-x, rough, 1.0);
    return fma(fma(error, error, error), rough, rough);
  }
};

struct FitMemory {
  double moments[kPartMoments];
  FitExchange exchange;
  double fit[kFitSize];
};

// Every thread of the block must call these three.

// What the blocks wrote before they counted can then be read, past the first-level cache.
PATHFOLD_INLINE void wait_for(const int& counter, int count) {
  if (threadIdx.x == 0) {
    while (hardware::acquire(counter) < count) {
    }
  }
  __syncthreads();
}

// Thread 0 gets the count before.
PATHFOLD_INLINE int count_as_done(int& counter) {
  __syncthreads();
  if (threadIdx.x != 0) return -1;
  return hardware::release(counter);
}

PATHFOLD_INLINE int take_task(SweepProgress& progress) {
  __shared__ int task;
  if (threadIdx.x == 0) task = atomicAdd(&progress.tasks_taken, 1);
  __syncthreads();
  return task;
}

PATHFOLD_INLINE double* totals_of(const SweepArguments& sweep) { return sweep.moments + sweep.parts * kPartMoments; }

PATHFOLD_INLINE void add_slice(const SweepArguments& sweep, int slice, double (&shares)[kSliceShares][kSliceMoments]) {
  constexpr int kAtOnce = 16;  // reads, which so wait for memory together
  const int seat = threadIdx.x % kSliceMoments;
  const int moment = slice * kSliceMoments + seat;
  double sum = 0;
  for (int first = threadIdx.x / kSliceMoments; first < sweep.parts; first += kAtOnce * kSliceShares) {
    double of_parts[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const int part = first + i * kSliceShares;
      of_parts[i] = part < sweep.parts ? __ldcg(sweep.moments + part * kPartMoments + moment) : 0;
    }
#pragma unroll
    for (const double of_part : of_parts) sum += of_part;
  }
  shares[threadIdx.x / kSliceMoments][seat] = sum;
  __syncthreads();
  if (threadIdx.x >= kSliceMoments) return;
#pragma unroll
  for (int share = 1; share < kSliceShares; ++share) sum += shares[share][seat];
  totals_of(sweep)[moment] = sum;
}

PATHFOLD_INLINE void fit_date(const SweepArguments& sweep, int date, FitMemory& memory) {
  const bool is_holders = sweep.dates[date].is_holders;
#pragma unroll
  for (int first = 0; first < kPartMoments; first += kBlockThreads) {
    const int moment = first + threadIdx.x;
    if (moment < kPartMoments) memory.moments[moment] = __ldcg(totals_of(sweep) + moment);
  }
  __syncthreads();
  DateFitter<FittingBlock>(kShape, memory.moments, threadIdx.x, memory.exchange).fit_into(memory.fit, is_holders);
  if (threadIdx.x < kFitSize) sweep.fits[date * kFitSize + threadIdx.x] = memory.fit[threadIdx.x];
}

extern "C" __global__ void __launch_bounds__(kBlockThreads, kTerms > 16 ? 2 : 6)
    run_paths(const __grid_constant__ SweepArguments sweep) {
  __shared__ union {
    PartMemory of_part;
    double of_slice[kSliceShares][kSliceMoments];
    FitMemory of_fit;
  } memory;
  SweepProgress& progress = *sweep.progress;
  for (;;) {
    const int task = take_task(progress);
    const int date = task / (sweep.parts + kSlices);
    const int part = task % (sweep.parts + kSlices);
    if (date >= sweep.date_count) return;
    if (part < sweep.parts) {
      sum_part(sweep, date, part, memory.of_part, [&] { wait_for(progress.dates_fitted, date); });
      count_as_done(progress.parts_summed);
      continue;
    }
    wait_for(progress.parts_summed, (date + 1) * sweep.parts);
    add_slice(sweep, part - sweep.parts, memory.of_slice);
    const bool ends_date = count_as_done(progress.slices_added) == (date + 1) * kSlices - 1;
    if (__syncthreads_or(ends_date) == 0) continue;
    fit_date(sweep, date, memory.of_fit);
    count_as_done(progress.dates_fitted);
  }
}

}  // namespace pathfold
