// What the host hands to the kernel that sweeps back over training paths, shared by host and device.
#pragma once

#include "core/portable.hpp"

namespace pathfold {

constexpr int kMostSweepInputs = 16;
constexpr int kMostSweepTerms = 44;

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no std::array
template <class Real>
struct SweepArguments {
  const Real* recorded;  // [output][path]
  double* values;        // [path]
  i64* sums;             // [moment][word]
  u64 paths;
  int first_value;  // on the first date of a sweep, the output that the values start as; else -1
  int outputs[kMostSweepInputs];
  double focus[kMostSweepTerms];
  int later_outputs[kMostSweepInputs];
  double later_coefficients[kMostSweepTerms];
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace pathfold
