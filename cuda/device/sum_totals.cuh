// The kernel that sums the paths' totals. Here a task's group is the index of a total.
#pragma once

#include "cuda/device/block_sums.cuh"
#include "cuda/device/row_data.cuh"

namespace pathfold {

extern "C" __global__ void __launch_bounds__(kBlockThreads)
    run_paths(const __grid_constant__ RowArguments<Real> arguments) {
  const RowTask task(arguments);
  const double unit = 1 / arguments.total_scales[task.group];
  SumSink<1> sink(arguments.paths, arguments.first_total_output + task.group);
#pragma unroll 4
  for (int done = 0; done < task.paths; done += kRound) {
    const i64* words =
        arguments.totals + kTotalWords * task.group * arguments.stride + task.first + done + threadIdx.x * kLanes;
    const auto value = [&](int i) {
      return static_cast<Real>(total_of_words(words[i], words[arguments.stride + i]) * unit);
    };
    sink.begin_round(task.paths - done);
    sink.tally(0, by_lane(value), 1);
  }
  sink.end_chunk();
}

}  // namespace pathfold
