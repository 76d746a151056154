// The kernel that counts paths' values. A block counts some paths of one value in shared memory.
#pragma once

#include "cuda/count_arguments.hpp"
#include "cuda/device/block_sums.cuh"

namespace pathfold {

PATHFOLD_INLINE double value_on_path(const CountArguments<Real>& arguments, PathValue value, double unit, u64 path) {
  if (value.is_total == 0) return arguments.buffer[value.index * arguments.stride + path];
  const i64* words = arguments.totals + kTotalWords * value.index * arguments.stride + path;
  return total_of_words(words[0], words[arguments.stride]) * unit;
}

extern "C" __global__ void __launch_bounds__(kBlockThreads)
    count_paths(const __grid_constant__ CountArguments<Real> arguments) {
  constexpr int kAtOnce = kRound / kBlockThreads;
  __shared__ double edges[kFineEdges];
  __shared__ u32 words[kHistogramWords];
  const u64 index = blockIdx.x % arguments.value_count;
  const PathValue value = arguments.values[index];
  const double unit = value.is_total != 0 ? 1 / arguments.total_scales[value.index] : 1;
  const RoundDeal::Task task = task_at(arguments.deal, arguments.rounds, kCountedBlockRounds,
                                       static_cast<int>(blockIdx.x / arguments.value_count));
  const int thread = static_cast<int>(threadIdx.x);
  const auto path_of = [&](int round, int i) {
    return static_cast<u64>(task.first_round + round * arguments.deal.hands) * kRound + i * kBlockThreads + thread;
  };
  if (arguments.copies != nullptr) {
    for (int round = 0; round < task.rounds; ++round) {
      for (int i = 0; i < kAtOnce; ++i)
        arguments.copies[path_of(round, i)] = value_on_path(arguments, value, unit, path_of(round, i));
    }
    return;
  }

  for (int i = thread; i < kFineEdges; i += kBlockThreads) edges[i] = arguments.edges[index * kFineEdges + i];
  for (int i = thread; i < kHistogramWords; i += kBlockThreads) words[i] = 0;
  __syncthreads();
#pragma unroll 2
  for (int round = 0; round < task.rounds; ++round) {
    double some[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) some[i] = value_on_path(arguments, value, unit, path_of(round, i));
    count_values<kAtOnce>(some, edges, arguments.densities + index * kFineBins, [&](int word, u32 amount) {
      if (amount > 0) atomicAdd(words + word, amount);
    });
  }
  __syncthreads();
  i64* totals = arguments.words + (task.section * arguments.value_count + index) * kHistogramWords;
  for (int i = thread; i < kHistogramWords; i += kBlockThreads) {
    if (words[i] != 0) add_atomically(totals + i, words[i]);
  }
}

}  // namespace pathfold
