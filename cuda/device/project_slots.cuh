// The kernel that turns the slots of an adjoint sweep into outputs, chunk by chunk and in a fixed order.
#pragma once

#include "cuda/adjoint_arguments.hpp"
#include "cuda/device/block_sums.cuh"

namespace pathfold {

// A thread for each slot of each chunk.
PATHFOLD_INLINE void fold_rounds(const ProjectionArguments<Real>& arguments, u64 thread) {
  const u64 chunk = thread / arguments.slot_count;
  if (chunk >= static_cast<u64>(arguments.chunks)) return;
  const u64 all_rounds = (arguments.paths + arguments.round_paths - 1) / arguments.round_paths;
  const int rounds = static_cast<int>(::min(all_rounds - chunk * arguments.rounds, static_cast<u64>(arguments.rounds)));
  const Real* slot = arguments.slots + chunk * arguments.rounds * arguments.slot_count + thread % arguments.slot_count;
  double sum = 0;
#pragma unroll 8
  for (int round = 0; round < rounds; ++round) sum += slot[static_cast<i64>(round) * arguments.slot_count];
  arguments.chunk_sums[thread] = sum;
}

// A warp for each chunk of each row. Neighbouring warps take a batch of one row's chunks, and so read the same weights.
PATHFOLD_INLINE void project_row(const ProjectionArguments<Real>& arguments, u64 warp) {
  const int batch = chunks_side_by_side(arguments.chunks);
  const auto row = static_cast<int>(warp / batch % arguments.rows);
  const u64 chunk = warp / batch / arguments.rows * batch + warp % batch;
  if (chunk >= static_cast<u64>(arguments.chunks)) return;
  const double* slots = arguments.chunk_sums + chunk * arguments.slot_count;
  const int seat = static_cast<int>(threadIdx.x) % kWarpThreads;
  double total = 0;
#pragma unroll 16
  for (int i = arguments.row_starts[row] + seat; i < arguments.row_starts[row + 1]; i += kWarpThreads) {
    total = fma(static_cast<double>(arguments.weights[i]), slots[arguments.columns[i]], total);
  }
  for (int bit = 1; bit < kWarpThreads; bit *= 2) total += __shfl_xor_sync(0xffffffff, total, bit);
  if (seat >= 2) return;

  const int output = arguments.outputs[row];
  total *= arguments.centring[output].scale;
  const u64 whole = static_cast<u64>(arguments.rounds) * arguments.round_paths;
  const auto paths = static_cast<double>(::min(arguments.paths - chunk * whole, whole));
  i64* words = arguments.sums + static_cast<i64>(output) * kOutputWords + seat * kSumWords;
  add_exactly(seat == 0 ? total : total * total / paths,
              [words](int word, i64 amount) { add_atomically(words + word, amount); });
}

extern "C" __global__ void __launch_bounds__(kBlockThreads)
    run_paths(const __grid_constant__ ProjectionArguments<Real> arguments) {
  const u64 thread = static_cast<u64>(blockIdx.x) * kBlockThreads + threadIdx.x;
  if (arguments.folds) return fold_rounds(arguments, thread);
  project_row(arguments, thread / kWarpThreads);
}

}  // namespace pathfold
