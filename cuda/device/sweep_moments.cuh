// A block applies the last rule to a part of the training paths, and sums their moments on one date in a fixed order.
// The generated source defines kShape, kInputs and kDesign.
#pragma once

#include "cuda/device/hardware.cuh"
#include "cuda/sweep_arguments.hpp"

namespace pathfold {

constexpr int kTerms = kShape.terms;
constexpr int kFitSize = fit_size(kShape);
constexpr int kProducts = products_in(kShape);
constexpr int kMomentCount = moments_in(kShape);
constexpr int kPartMoments = slices_in(kShape) * kSliceMoments;

constexpr int kSweepWarps = kBlockThreads / kWarpThreads;

// A warp sums the moments of its own paths, in the squares of hardware::add_product.
constexpr int kSquareSide = 8;
constexpr int kPathsAtOnce = 4;
constexpr int kBands = (kTerms + kSquareSide) / kSquareSide;
constexpr int kSquares = squares_in(kShape, kSquareSide);

struct PartMemory {
  union {
    // The extra length spreads the columns over the banks.
    double columns[kTerms + 1][kBlockThreads + kPathsAtOnce];
    double by_warp[kSweepWarps][kPartMoments];
  };
  alignas(16) double later_fit[kFitSize];
  alignas(16) double guiding_fit[kFitSize];
};

// What a path recorded on one date.
struct DateInputs {
  double of[kInputs];

  PATHFOLD_INLINE DateInputs(const SweepArguments& sweep, int date, u64 path) {
#pragma unroll
    for (int i = 0; i < kInputs; ++i) of[i] = __ldg(sweep.recorded + path + sweep.dates[date].starts[i]);
  }
};

// The sum of the terms from `first` to `end`, each times its coefficient, by Horner's rule on their tree.
template <int first, int end>
PATHFOLD_INLINE double fitted_sum(const double* fit, const DateInputs& inputs) {
  double sums[kTerms];
#pragma unroll
  for (int term = first; term < end; ++term) sums[term] = fit[term];
  double total = 0;
#pragma unroll
  for (int term = end - 1; term >= first; --term) {
    double& sum = kDesign[term].parent < 0 ? total : sums[kDesign[term].parent];
    sum = fma(sums[term], inputs.of[kDesign[term].input], sum);
  }
  return total;
}

// Returns the path's value under the rule, and checks the boundary. `sign` is that of what carrying on adds, in the
// party's gain from stopping.
PATHFOLD_INLINE double settled(double value, const double* fit, DateInputs inputs, double sign, double* further) {
  const double gain = fitted_sum<0, kShape.deciding_terms>(fit, inputs);
  const double held = value - fitted_sum<kShape.deciding_terms, kTerms>(fit, inputs);
  inputs.of[kDesign[1].input] += kBoundaryStep;
  const double change = fitted_sum<0, kShape.deciding_terms>(fit, inputs) - gain;
  const double share = gain * hardware::rough_reciprocal(change);
  const double nearness = fabs(gain) < fabs(change) ? 1 - share * share : 0;
  further[kNearness] += nearness;
  further[kMiss] += nearness * inputs.of[kWeightInput] * (sign * (held - inputs.of[kStopValueInput]) - gain);
  return gain > 0 ? inputs.of[kStopValueInput] : held;
}

PATHFOLD_INLINE double focused_weight(const double* fit, const DateInputs& inputs) {
  const double weight = inputs.of[kWeightInput];
  const double distance = fit[kTerms + kFocus] * weight * fitted_sum<0, kShape.deciding_terms>(fit, inputs);
  return weight / (1 + fmin(fabs(distance), kFarthestGain));
}

class WarpMoments {
 public:
  double further[kFurtherMoments] = {};  // of this thread

  PATHFOLD_INLINE void add(const PartMemory& memory) {
#pragma unroll
    for (int first = 0; first < kWarpThreads; first += kPathsAtOnce) {
      const int path = warp_ * kWarpThreads + first + seat_ % kPathsAtOnce;
      double mine[kBands];
#pragma unroll
      for (int band = 0; band < kBands; ++band) mine[band] = memory.columns[::min(row_in(band), kTerms)][path];
      for_each_square(
          [&](double(&sums)[2], int down, int across) { hardware::add_product(sums, mine[down], mine[across]); });
    }
  }

  // Every thread of the block must call it.
  PATHFOLD_INLINE void add_up(PartMemory& memory, double* moments) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kFurtherMoments; ++i) {
#pragma unroll
      for (int bit = 1; bit < kWarpThreads; bit *= 2) further[i] += __shfl_xor_sync(0xffffffff, further[i], bit);
      if (seat_ == 0) memory.by_warp[warp_][kProducts + i] = further[i];
    }
    for_each_square([&](double(&sums)[2], int down, int across) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const int column = across * kSquareSide + seat_ % kPathsAtOnce * 2 + i;
        if (row_in(down) <= kTerms && column <= row_in(down))
          memory.by_warp[warp_][moment_of(row_in(down), column)] = sums[i];
      }
    });
    __syncthreads();
#pragma unroll
    for (int first = 0; first < kMomentCount; first += kBlockThreads) {
      const int moment = first + threadIdx.x;
      if (moment >= kMomentCount) continue;
      double sum = memory.by_warp[0][moment];
#pragma unroll
      for (int warp = 1; warp < kSweepWarps; ++warp) sum += memory.by_warp[warp][moment];
      moments[moment] = sum;
    }
  }

 private:
  PATHFOLD_INLINE int row_in(int band) const { return band * kSquareSide + seat_ / kPathsAtOnce; }

  template <class Visit>
  PATHFOLD_INLINE void for_each_square(Visit visit) {
#pragma unroll
    for (int down = 0; down < kBands; ++down) {
#pragma unroll
      for (int across = 0; across <= down; ++across) visit(sums_[moment_of(down, across)], down, across);
    }
  }

  int warp_ = threadIdx.x / kWarpThreads;
  int seat_ = threadIdx.x % kWarpThreads;
  double sums_[kSquares][2] = {};
};

// `wait` returns once the later dates are fitted. The first paths are read before it.
template <class Wait>
PATHFOLD_INLINE void sum_part(const SweepArguments& sweep, int date, int part, PartMemory& memory, Wait wait) {
  const int guide = __ldg(&sweep.dates[date].guide);
  const u64 first = static_cast<u64>(part) * sweep.part_paths;
  const u64 end = ::min(first + sweep.part_paths, sweep.paths);
  WarpMoments sums;
  const double later_sign = sweep.dates[::max(date - 1, 0)].is_holders ? -1 : 1;
#pragma unroll 1
  for (u64 start = first; start < end; start += kBlockThreads) {
    const u64 path = start + threadIdx.x;
    const DateInputs inputs(sweep, date, path);
    const DateInputs later(sweep, ::max(date - 1, 0), path);
    if (start == first) wait();
    double value = date > 0 ? __ldcg(sweep.values + path) : sweep.recorded[sweep.first_value * sweep.paths + path];
    if (start == first && threadIdx.x < kFitSize) {
      const auto of_fit = [&](int of) { return of < 0 ? 0 : __ldcg(sweep.fits + of * kFitSize + threadIdx.x); };
      memory.later_fit[threadIdx.x] = of_fit(date - 1);
      memory.guiding_fit[threadIdx.x] = of_fit(guide);
    }
    __syncthreads();

    if (date > 0) value = settled(value, memory.later_fit, later, later_sign, sums.further);
    sweep.values[path] = value;
    const double weight = focused_weight(memory.guiding_fit, inputs);
    double terms[kTerms];
#pragma unroll
    for (int term = 0; term < kTerms; ++term) {
      terms[term] = (kDesign[term].parent < 0 ? weight : terms[kDesign[term].parent]) * inputs.of[kDesign[term].input];
      memory.columns[term][threadIdx.x] = terms[term];
    }
    memory.columns[kTerms][threadIdx.x] = weight * (value - inputs.of[kStopValueInput]);
    sums.further[kPathsWithChoice] += terms[0] != 0 ? 1 : 0;
    __syncwarp();
    sums.add(memory);
  }
  sums.add_up(memory, sweep.moments + part * kPartMoments);
}

}  // namespace pathfold
