// Runs one row on each round of a block's chunk. It follows the generated `simulate`.
#pragma once

#include "cuda/device/row_data.cuh"

namespace pathfold {

template <class Sink>
PATHFOLD_INLINE void run_row(const RowArguments<Real>& arguments, const RowTask& task, const Row& row, Sink& sink) {
  const Real* constants = arguments.paths.constants + row.constants;
  RowData data{constants,
               {constants},
               arguments.paths.table + row.table,
               row.row_stride,
               row.steps,
               reinterpret_cast<Lanes*>(arguments.buffer + task.first) + threadIdx.x,
               static_cast<u32>(arguments.stride / kLanes)};
  const Draws of_chunk(arguments.paths, arguments.paths.first_path + task.first, row.first_factor);
  int done = 0;
  const auto run_round = [&](int paths_left) {
    sink.begin_round(data, done, paths_left);
    if constexpr (kReadsDraws) {
      simulate(data, StoredDraws{data, arguments.draw_slots}, sink);
    } else {
      simulate(data, of_chunk.after(done), sink);
    }
    done += kRound;
    data.buffer += kBlockThreads;
  };
  if constexpr (kIsBrief) {
    // Several whole rounds at a time: they need no test for the last path, and their reads overlap.
    constexpr int kTogether = 4;
#pragma unroll 1
    while (task.paths - done >= kTogether * kRound) {
#pragma unroll
      for (int i = 0; i < kTogether; ++i) run_round(kRound);
    }
  }
#pragma unroll 1
  while (done < task.paths) run_round(task.paths - done);
}

}  // namespace pathfold
