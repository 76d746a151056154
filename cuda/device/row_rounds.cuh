// Runs one row on each round of a block's chunk. It follows the generated `simulate`.
#pragma once

#include "cuda/device/row_data.cuh"

namespace pathfold {

template <class Sink>
PATHFOLD_INLINE void run_row(const RowArguments<Real>& arguments, const RowTask& task, const Row& row, Sink& sink) {
  const Real* constants = arguments.paths.constants + row.constants;
  RowData data{constants, {constants}, arguments.paths.table + row.table, row.row_stride, row.steps,
               reinterpret_cast<Lanes*>(arguments.buffer + task.first) + threadIdx.x, static_cast<u32>(arguments.stride / kLanes)};
  const Draws of_chunk(arguments.paths, arguments.paths.first_path + task.first, row.first_factor);
  constexpr int kUnrolled = kIsBrief ? 4 : 1;
#pragma unroll kUnrolled
  for (int done = 0; done < task.paths; done += kRound, data.buffer += kBlockThreads) {
    sink.begin_round(data, done, task.paths - done);
    if constexpr (kReadsDraws) {
      simulate(data, StoredDraws{data, arguments.draw_slots}, sink);
    } else {
      simulate(data, of_chunk.after(done), sink);
    }
  }
}

}  // namespace pathfold
