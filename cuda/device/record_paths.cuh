// The kernel that stores the outputs of training paths. A block takes one round.
#pragma once

#include "cuda/device/draws.cuh"
#include "cuda/sweep_arguments.hpp"

namespace pathfold {

struct RecordSink {
  struct alignas(kLanes * sizeof(Recorded)) Rounded {
    Recorded on[kLanes];
  };

  Recorded* mine;  // this thread's first path's first output
  u64 paths;

  PATHFOLD_INLINE void tally(int output, const Lanes& lanes, Real factor) const {
    Rounded rounded;
#pragma unroll
    for (int i = 0; i < kLanes; ++i) rounded.on[i] = static_cast<Recorded>(factor * lanes.on[i]);
    *reinterpret_cast<Rounded*>(mine + output * paths) = rounded;
  }
};

extern "C" __global__ void __launch_bounds__(kPathThreads, kFewestBlocks)
    run_paths(const __grid_constant__ RecordArguments<Real> arguments) {
  prepare_math(arguments.paths);
  const u64 first = static_cast<u64>(blockIdx.x) * kRound;
  RecordSink sink{arguments.recorded + first + threadIdx.x * kLanes, arguments.paths.end_path};
  simulate(arguments.paths, Draws(arguments.paths, first), sink);
}

}  // namespace pathfold
