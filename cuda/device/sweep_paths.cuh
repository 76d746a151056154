// The kernel of PathStore::step_back. A block takes one round of paths, and adds its moments to exact accumulators.
// The generated source defines kInputs, kTerms, kDecidingTerms, kWeight, kStopValue and make_terms.
#pragma once

#include "core/exact_layout.hpp"
#include "cuda/device/lanes.cuh"
#include "cuda/sweep_arguments.hpp"

namespace pathfold {

constexpr int kRowSize = kTerms + 1;

// A thread sums a square of moments over a share of the paths, so each read of shared memory serves several.
constexpr int kSquareSide = kRowSize > 30 ? 3 : 2;
constexpr int kSquaresAcross = (kRowSize + kSquareSide - 1) / kSquareSide;
constexpr int kSquares = kSquaresAcross * (kSquaresAcross + 1) / 2;
constexpr int kShares = 4 * kSquares <= kBlockThreads ? 4 : 2 * kSquares <= kBlockThreads ? 2 : 1;
static_assert(kSquares <= kBlockThreads);

PATHFOLD_INLINE void read_inputs(double (&inputs)[kInputs], const SweepArguments<Real>& arguments, const int* outputs,
                                 u64 path) {
#pragma unroll
  for (int i = 0; i < kInputs; ++i) inputs[i] = __ldg(arguments.recorded + outputs[i] * arguments.paths + path);
}

PATHFOLD_INLINE double settled_value(const SweepArguments<Real>& arguments, u64 path) {
  if (arguments.first_value >= 0) return arguments.recorded[arguments.first_value * arguments.paths + path];
  double inputs[kInputs];
  double terms[kTerms];
  read_inputs(inputs, arguments, arguments.later_outputs, path);
  make_terms(terms, inputs, 1.0);
  double gain = 0;
  double rest = 0;
#pragma unroll
  for (int term = 0; term < kTerms; ++term) {
    double& sum = term < kDecidingTerms ? gain : rest;
    sum = fma(arguments.later_coefficients[term], terms[term], sum);
  }
  return gain > 0 ? inputs[kStopValue] : arguments.values[path] - rest;
}

PATHFOLD_INLINE double focused_weight(const SweepArguments<Real>& arguments, const double (&inputs)[kInputs]) {
  double terms[kTerms];
  make_terms(terms, inputs, inputs[kWeight]);
  double distance = 0;
#pragma unroll
  for (int term = 0; term < kDecidingTerms; ++term) distance = fma(arguments.focus[term], terms[term], distance);
  return inputs[kWeight] / (1 + fabs(distance));
}

PATHFOLD_INLINE void add_moment(const SweepArguments<Real>& arguments, int row, int column, double total) {
  auto* words = reinterpret_cast<unsigned long long*>(arguments.sums + (row * (row + 1) / 2 + column) * kSumWords);
  add_exactly(total,
              [words](int word, i64 amount) { atomicAdd(words + word, static_cast<unsigned long long>(amount)); });
}

extern "C" __global__ void __launch_bounds__(kBlockThreads)
    sweep_paths(const __grid_constant__ SweepArguments<Real> arguments) {
  // The odd length spreads the columns over the banks.
  __shared__ double columns[kSquaresAcross * kSquareSide][kBlockThreads + 1];
  const int share = threadIdx.x % kShares;
  const bool has_square = threadIdx.x / kShares < kSquares;
  int down = 0;
  int across = has_square ? threadIdx.x / kShares : 0;
  while (across > down) across -= ++down;
  for (int column = kRowSize; column < kSquaresAcross * kSquareSide; ++column) columns[column][threadIdx.x] = 0;

  double sums[kSquareSide][kSquareSide] = {};
  int count = 0;
#pragma unroll 1
  for (int tile = 0; tile < kLanes; ++tile) {
    const u64 path = (static_cast<u64>(blockIdx.x) * kLanes + tile) * kBlockThreads + threadIdx.x;
    double inputs[kInputs];
    double terms[kTerms];
    read_inputs(inputs, arguments, arguments.outputs, path);
    const double value = settled_value(arguments, path);
    arguments.values[path] = value;
    const double weight = focused_weight(arguments, inputs);
    make_terms(terms, inputs, weight);
    count += __syncthreads_count(terms[0] != 0);
#pragma unroll
    for (int term = 0; term < kTerms; ++term) columns[term][threadIdx.x] = terms[term];
    columns[kTerms][threadIdx.x] = weight * (value - inputs[kStopValue]);
    __syncthreads();
#pragma unroll 8
    for (int at = share; at < kBlockThreads; at += kShares) {
#pragma unroll
      for (int i = 0; i < kSquareSide; ++i) {
#pragma unroll
        for (int j = 0; j < kSquareSide; ++j) {
          sums[i][j] = fma(columns[down * kSquareSide + i][at], columns[across * kSquareSide + j][at], sums[i][j]);
        }
      }
    }
  }

#pragma unroll
  for (int i = 0; i < kSquareSide; ++i) {
#pragma unroll
    for (int j = 0; j < kSquareSide; ++j) {
      double total = sums[i][j];
      for (int bit = 1; bit < kShares; bit *= 2) total += __shfl_xor_sync(0xffffffff, total, bit);
      const int row = down * kSquareSide + i;
      const int column = across * kSquareSide + j;
      if (!has_square || share != (i * kSquareSide + j) % kShares || row >= kRowSize || column > row) continue;
      add_moment(arguments, row, column, total);
    }
  }
  if (threadIdx.x == 0) add_moment(arguments, kRowSize, 0, count);
}

}  // namespace pathfold
