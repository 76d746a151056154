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
  constexpr int kAtOnce = 8;
  __shared__ double edges[kFineEdges];
  __shared__ u32 words[kHistogramWords];
  const u64 index = blockIdx.x % arguments.value_count;
  const PathValue value = arguments.values[index];
  const double unit = value.is_total != 0 ? 1 / arguments.total_scales[value.index] : 1;
  const u64 first = arguments.first + u64{blockIdx.x / arguments.value_count} * kCountedBlockPaths;
  const int paths =
      static_cast<int>(arguments.end - first < kCountedBlockPaths ? arguments.end - first : kCountedBlockPaths);
  const int thread = static_cast<int>(threadIdx.x);
  if (arguments.copies != nullptr) {
    for (int i = thread; i < paths; i += kBlockThreads)
      arguments.copies[first + i] = value_on_path(arguments, value, unit, first + i);
    return;
  }

  for (int i = thread; i < kFineEdges; i += kBlockThreads) edges[i] = arguments.edges[index * kFineEdges + i];
  for (int i = thread; i < kHistogramWords; i += kBlockThreads) words[i] = 0;
  __syncthreads();
#pragma unroll 1
  for (int next = thread; next < paths; next += kAtOnce * kBlockThreads) {
    const int wanted = (paths - next + kBlockThreads - 1) / kBlockThreads;
    double some[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i)
      some[i] = i < wanted ? value_on_path(arguments, value, unit, first + next + i * kBlockThreads) : 0;
    count_values<kAtOnce>(some, wanted, edges, arguments.densities + index * kFineBins,
                          [&](int word, u32 amount) { if (amount > 0) atomicAdd(words + word, amount); });
  }
  __syncthreads();
  for (int i = thread; i < kHistogramWords; i += kBlockThreads) {
    if (words[i] != 0) add_atomically(arguments.words + index * kHistogramWords + i, words[i]);
  }
}

}  // namespace pathfold
