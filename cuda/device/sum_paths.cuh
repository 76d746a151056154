// The kernel that sums the outputs of one program. A block takes one chunk.
#pragma once

#include "cuda/device/block_sums.cuh"

namespace pathfold {

// So many leave room for as many blocks on a multiprocessor as their registers do.
constexpr int kSharedOutputs = 64;

extern "C" __global__ void __launch_bounds__(kPathThreads, kFewestBlocks)
    run_paths(const __grid_constant__ Arguments arguments) {
  prepare_math(arguments);
  const u64 first = arguments.first_path + static_cast<u64>(blockIdx.x) * arguments.rounds * kRound;
  const int paths = paths_in_chunk(arguments, first);
  const Draws of_chunk(arguments, first);
  SumSink<kHeldOutputs, kHeldOutputs == 0 ? kSharedOutputs : 0> sink(arguments, 0);
#pragma unroll 1
  for (int done = 0; done < paths; done += kRound) {
    sink.begin_round(paths - done);
    simulate(arguments, of_chunk.after(done), sink);
  }
  sink.end_chunk();
}

}  // namespace pathfold
