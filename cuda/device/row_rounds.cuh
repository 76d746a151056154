// Runs rows on each round of a block's chunk. It follows the generated `simulate`.
#pragma once

#include "cuda/device/row_data.cuh"

namespace pathfold {

template <class Sink>
struct RowRun {
  const RowArguments<Real>& arguments;
  RowData data;
  Draws of_chunk;
  Sink sink;

  PATHFOLD_INLINE RowRun(const RowArguments<Real>& all, const RowTask& task, const Row& row, const Sink& into)
      : arguments(all),
        data{all.paths.constants + row.constants,
             {all.paths.constants + row.constants},
             all.paths.table + row.table,
             row.row_stride,
             row.steps,
             reinterpret_cast<Lanes*>(all.buffer + task.first) + threadIdx.x,
             static_cast<u32>(all.stride / kLanes)},
        of_chunk(all.paths, all.paths.first_path + task.first, row.first_factor),
        sink(into) {}

  PATHFOLD_INLINE void next_round(int done, int paths_left) {
    sink.begin_round(data, done, paths_left);
    if constexpr (kReadsDraws) {
      simulate(data, StoredDraws{data, arguments.draw_slots}, sink);
    } else {
      simulate(data, of_chunk.after(done), sink);
    }
    data.buffer += kBlockThreads;
  }
};

// Rows that run together read a shared draw once, and update the group's value once.
template <class... Runs>
PATHFOLD_INLINE void run_rounds(const RowTask& task, Runs&... runs) {
  int done = 0;
  if constexpr (kIsBrief) {
    // Several whole rounds at a time: they need no test for the last path, and their reads overlap.
    constexpr int kTogether = 4;
#pragma unroll 1
    while (task.paths - done >= kTogether * kRound) {
#pragma unroll
      for (int i = 0; i < kTogether; ++i, done += kRound) (runs.next_round(done, kRound), ...);
    }
  }
#pragma unroll 1
  for (; done < task.paths; done += kRound) (runs.next_round(done, task.paths - done), ...);
}

}  // namespace pathfold
