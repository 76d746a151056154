// What the host hands to the kernels of a row program, shared by host and device.
#pragma once

#include "cuda/launch_arguments.hpp"
#include "exec/row_layout.hpp"

namespace pathfold {

template <class Real>
struct RowArguments {
  LaunchArguments<Real> paths;
  const Row* rows;
  const RowGroup* groups;
  int first_group;
  int group_step;
  u32 group_count;  // in this launch
  int first_total_output;
  const int* draw_slots;
  Real* buffer;  // [slot][path]
  i64* totals;   // [total][word][path]
  u64 stride;    // of both
  const double* total_scales;
  const double* group_limits;
};

}  // namespace pathfold
