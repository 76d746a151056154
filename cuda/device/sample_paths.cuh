// The kernel that stores each path's outputs. A block takes one round of paths.
#pragma once

#include "cuda/device/draws.cuh"

namespace pathfold {

struct SampleSink {
  Real* values;
  u64 paths;
  u64 first;  // this thread's, among them

  PATHFOLD_INLINE void tally(int output, const Lanes& lanes, Real factor) const {
#pragma unroll
    for (int i = 0; i < kLanes; ++i) {
      if (first + i < paths) values[output * paths + first + i] = factor * lanes.on[i];
    }
  }
};

extern "C" __global__ void __launch_bounds__(kPathThreads) run_paths(const __grid_constant__ Arguments arguments) {
  prepare_math(arguments);
  const u64 before_block = static_cast<u64>(blockIdx.x) * kRound;
  SampleSink sink{arguments.values, arguments.end_path - arguments.first_path,
                  before_block + u64{threadIdx.x} * kLanes};
  simulate(arguments, Draws(arguments, arguments.first_path + before_block), sink);
}

}  // namespace pathfold
