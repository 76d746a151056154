// What the host hands to the kernels that record training paths and sweep back over them, shared by host and device.
#pragma once

#include "cuda/launch_arguments.hpp"
#include "exec/date_fit.hpp"

namespace pathfold {

// A block adds up so many moments over all parts of the paths.
constexpr int kSliceMoments = 8;

PATHFOLD_PORTABLE constexpr int slices_in(FitShape shape) {
  return (moments_in(shape) + kSliceMoments - 1) / kSliceMoments;
}

template <class Real>
struct RecordArguments {
  LaunchArguments<Real> paths;  // whole rounds, from path 0
  Recorded* recorded;           // [output][path]
};

// A StoredDate, with the place of each input among the recorded numbers.
struct SweepDate {
  alignas(16) u64 starts[kMostDesignInputs];  // NOLINT(modernize-avoid-c-arrays): NVRTC has no std::array
  bool is_holders;
  int guide;
};

// Counts over all dates, from 0. Each has a cache line of its own, as many blocks watch it.
struct SweepProgress {
  alignas(128) int tasks_taken;
  alignas(128) int parts_summed;
  alignas(128) int slices_added;
  alignas(128) int dates_fitted;
};

struct SweepArguments {
  const Recorded* recorded;  // [output][path]
  const SweepDate* dates;
  SweepProgress* progress;
  double* values;   // [path]
  double* moments;  // [part][slice][moment], and then the totals as one more part
  double* fits;     // [date]
  u64 paths;
  int date_count;
  int parts;
  int part_paths;   // a multiple of a block's threads
  int first_value;  // the output that the values start as
};

}  // namespace pathfold
