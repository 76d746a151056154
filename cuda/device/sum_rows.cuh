// The kernel that sums rows' outputs, and adds their values to each path's totals.
#pragma once

#include "cuda/device/block_sums.cuh"
#include "cuda/device/row_rounds.cuh"

namespace pathfold {

struct RowSink {
  SumSink<kHeldOutputs> sums;
  Real weight;
  Lanes* group_values;  // this thread's, for round 0
  Lanes* of_round = nullptr;

  PATHFOLD_INLINE void begin_round(const RowData& /*data*/, int done, int paths_left) {
    sums.begin_round(paths_left);
    of_round = group_values + static_cast<u32>(done) / kLanes;
  }
  PATHFOLD_INLINE void tally(int output, const Lanes& values, Real factor) {
    if (output == 0) *of_round = each<op::multiply_add>(values, factor * weight, *of_round);
    sums.tally(output, values, factor);
  }
};

PATHFOLD_INLINE void add_to_total(const RowArguments<Real>& arguments, const RowTask& task, int total,
                                  const Real* values) {
  const double scale = arguments.total_scales[total];
  const double limit = arguments.group_limits[task.group];
  i64* words = arguments.totals + kTotalWords * total * arguments.stride + task.first;
  int path = static_cast<int>(threadIdx.x);
  // While values need only the fine word, several go at once, which hides the latency of converting them.
  constexpr int kAtOnce = 8;
  for (; path + (kAtOnce - 1) * kBlockThreads < task.paths; path += kAtOnce * kBlockThreads) {
    double some[kAtOnce];
    bool all_fine = true;
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) all_fine &= fits_fine_word(some[i] = values[path + i * kBlockThreads], limit);
    if (!all_fine) break;
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) add_atomically(words + path + i * kBlockThreads, llrint(some[i] * scale));
  }
#pragma unroll 1
  for (; path < task.paths; path += kBlockThreads) {
    const auto add = [&](int word, i64 amount) { add_atomically(words + word * arguments.stride + path, amount); };
    if (!add_to_words(values[path], scale, limit, add)) {
      add_atomically(
          arguments.paths.sums + i64{kOutputWords} * (arguments.first_total_output + total) + kSumRejectedWord, 1);
    }
  }
}

extern "C" __global__ void __launch_bounds__(kBlockThreads, kFewestBlocks)
    run_paths(const __grid_constant__ RowArguments<Real> arguments) {
  extern __shared__ Lanes group_values[];  // one chunk
  // Rows with a price alone leave their sums here, which spares the warps a barrier after each.
  constexpr bool kWaitsForGroup = kHeldOutputs == 1;
  __shared__ WarpSums row_sums[kWaitsForGroup ? kMostGroupRows : 1];
  prepare_math(arguments.paths);
  const RowTask task(arguments);
  const RowGroup group = arguments.groups[task.group];
  for (int round = 0; round < arguments.paths.rounds; ++round) group_values[round * kBlockThreads + threadIdx.x] = 0;
  const auto start = [&](int i) {
    const Row row = arguments.rows[group.first_row + i];
    return RowRun<RowSink>(
        arguments, task, row,
        {{arguments.paths, row.first_output}, static_cast<Real>(row.weight), group_values + threadIdx.x});
  };
  const auto finish = [&](int i, RowRun<RowSink>& run) {
    if constexpr (kWaitsForGroup) {
      row_sums[i].gather(run.sink.sums.first_sums());
    } else {
      run.sink.sums.end_chunk();
    }
  };
  int next = 0;
  // Only such rows are held up by the cache; others are by their arithmetic.
  if constexpr (kIsBrief && kReadsDraws && kWaitsForGroup && PATHFOLD_SINGLE) {
    for (; next + 1 < group.rows; next += 2) {
      RowRun<RowSink> first = start(next);
      RowRun<RowSink> second = start(next + 1);
      run_rounds(task, first, second);
      finish(next, first);
      finish(next + 1, second);
    }
  }
  for (; next < group.rows; ++next) {
    RowRun<RowSink> run = start(next);
    run_rounds(task, run);
    finish(next, run);
  }
  __syncthreads();
  for (int i = static_cast<int>(threadIdx.x); kWaitsForGroup && i < group.rows * kMoments; i += kBlockThreads) {
    const int output = arguments.rows[group.first_row + i / kMoments].first_output;
    row_sums[i / kMoments].add_to(arguments.paths.sums + i64{kOutputWords} * output, i % kMoments);
  }
  if (group.is_apart == 0) add_to_total(arguments, task, 0, group_values[0].on);
  if (group.total > 0) add_to_total(arguments, task, group.total, group_values[0].on);
}

}  // namespace pathfold
