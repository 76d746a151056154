// What `simulate` reads when it runs one row of a book.
#pragma once

#include "cuda/device/draws.cuh"
#include "cuda/row_arguments.hpp"

namespace pathfold {

// Has the members of LaunchArguments that `simulate` uses.
struct RowData {
  struct Constants {
    const Real* first;
    PATHFOLD_INLINE Real operator[](int index) const { return hardware::invariant(first + index); }
  };

  const Real* constants;
  Constants inline_constants;
  const Real* table;
  int row_stride;
  int steps;
  Lanes* buffer;  // this thread's part of slot 0
  u32 slot_stride;

  PATHFOLD_INLINE Lanes& slot(int index) const {
    return buffer[static_cast<u64>(static_cast<u32>(index)) * slot_stride];
  }
  // No kernel reads a slot that it writes.
  PATHFOLD_INLINE Lanes read(int index) const {
    Lanes lanes;
    hardware::load_constant(lanes.on, slot(index).on);
    return lanes;
  }
};

PATHFOLD_INLINE const Real* row_of(const RowData& data, int step, int /*row_size*/) {
  return static_cast<const Real*>(__builtin_assume_aligned(data.table + step * data.row_stride, 16));
}

struct StoredDraws {
  const RowData& data;
  const int* first_slots;  // by factor

  PATHFOLD_INLINE Lanes normal(int step, int factor) const {
    return data.read(hardware::invariant(first_slots + factor) + step);
  }
  PATHFOLD_INLINE Lanes normal(int step, int factor, Real slope, Real offset) const {
    return each<op::multiply_add>(normal(step, factor), slope, offset);
  }
  PATHFOLD_INLINE Lanes uniform(int step, int factor) const { return normal(step, factor); }
};

// A block's part of a launch: one group of rows on one chunk. Neighbouring blocks share the chunk, and so its slots.
struct RowTask {
  int group;
  u64 first;  // from the start of the buffer
  int paths;

  PATHFOLD_INLINE explicit RowTask(const RowArguments<Real>& arguments)
      : group(arguments.first_group + static_cast<int>(blockIdx.x % arguments.group_count) * arguments.group_step),
        first(static_cast<u64>(blockIdx.x / arguments.group_count) * arguments.paths.rounds * kRound),
        paths(paths_in_chunk(arguments.paths, arguments.paths.first_path + first)) {}
};

}  // namespace pathfold
