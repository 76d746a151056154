// What the host hands to the kernel that counts paths' values, shared by host and device.
#pragma once

#include "cuda/row_arguments.hpp"
#include "exec/bin_layout.hpp"

namespace pathfold {

// Enough that reading the edges and adding up the counts is a small part of a block's work.
constexpr int kCountedBlockRounds = 16;

template <class Real>
struct CountArguments {
  const Real* buffer;  // these four as in RowArguments
  const i64* totals;
  u64 stride;
  const double* total_scales;
  int rounds;  // in the buffer
  RoundDeal deal;
  const PathValue* values;
  int value_count;
  const double* edges;
  const double* densities;
  i64* words;      // [section][value][kHistogramWords]
  double* copies;  // if not null, it gets the one value's numbers, and nothing is counted
};

}  // namespace pathfold
