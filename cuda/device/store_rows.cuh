// The kernel that puts rows' outputs into the buffer: shared draws, observations, or the state at the end of a loop.
#pragma once

#include "cuda/device/row_rounds.cuh"

namespace pathfold {

struct StoreSink {
  int first_slot;
  const RowData* data = nullptr;

  PATHFOLD_INLINE void begin_round(const RowData& of_round, int /*done*/, int /*paths_left*/) { data = &of_round; }
  PATHFOLD_INLINE void tally(int output, const Lanes& values, Real factor) const {
    data->slot(first_slot + output) = each<op::multiply>(values, factor);
  }
};

extern "C" __global__ void __launch_bounds__(kBlockThreads, kFewestBlocks)
    run_paths(const __grid_constant__ RowArguments<Real> arguments) {
  prepare_math(arguments.paths);
  const RowTask task(arguments);
  const RowGroup group = arguments.groups[task.group];
  for (int i = 0; i < group.rows; ++i) {
    const Row row = arguments.rows[group.first_row + i];
    RowRun<StoreSink> run(arguments, task, row, {row.first_output});
    run_rounds(task, run);
  }
}

}  // namespace pathfold
