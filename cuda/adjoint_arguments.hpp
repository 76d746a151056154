// What the host hands to the kernels of an adjoint sweep, shared by host and device.
#pragma once

#include "cuda/launch_arguments.hpp"

namespace pathfold {

// Generated code looks for room before at most so many sums.
constexpr int kSumsBetweenChecks = 8;

// A block sweeps one round of paths, and has a tape and slots of its own.
template <class Real>
struct AdjointArguments {
  LaunchArguments<Real> paths;
  Real* tape;   // [block][step][position][path]
  Real* slots;  // [block][slot]; all 0 at the start
  int slot_count;
};

// With more, all resident warps would wait to add to the sums of one row.
PATHFOLD_PORTABLE int chunks_side_by_side(int chunks) { return chunks < 128 ? chunks : 128; }

// For the chunks of one range, from the slots of their rounds.
template <class Real>
struct ProjectionArguments {
  const Real* slots;   // [round][slot]
  double* chunk_sums;  // [chunk][slot]
  int slot_count;
  int rounds;  // of a whole chunk
  int round_paths;
  int chunks;
  int rows;
  u64 paths;
  const int* outputs;
  const int* row_starts;
  const int* columns;
  const Real* weights;
  const ScaledCentring<Real>* centring;
  i64* sums;
  bool folds;  // the first of the two launches adds up the rounds; the second projects
};

}  // namespace pathfold
