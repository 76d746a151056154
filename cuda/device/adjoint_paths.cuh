// The kernel that sums the outputs of a program and sweeps back through its steps. A block takes one round.
#pragma once

#include "cuda/adjoint_arguments.hpp"
#include "cuda/device/block_sums.cuh"
#include "cuda/device/slot_scatter.cuh"
#include "cuda/device/slot_sums.cuh"

namespace pathfold {

using TapePiece = Piece < kLanes<kWidestPiece ? kLanes : kWidestPiece>;

class AdjointSink : public SumSink<0> {
 public:
  PATHFOLD_INLINE AdjointSink(const AdjointArguments<Real>& arguments, int paths)
      : SumSink<0>(arguments.paths, 0),
        tape_(reinterpret_cast<TapePiece*>(arguments.tape +
                                           static_cast<i64>(blockIdx.x) * arguments.paths.steps * kTapeWidth * kRound) +
              threadIdx.x),
        slots_(arguments.slots + static_cast<i64>(blockIdx.x) * arguments.slot_count),
        paths_(paths) {
    begin_round(paths);
  }

  PATHFOLD_INLINE void record(int step, int position, const Lanes& values) const {
#pragma unroll
    for (int i = 0; i < kPieces; ++i)
      at(step, position)[i * kPathThreads] = reinterpret_cast<const TapePiece*>(&values)[i];
  }

  PATHFOLD_INLINE Lanes recall(int step, int position) const {
    Lanes values;
#pragma unroll
    for (int i = 0; i < kPieces; ++i) {
      if (step > 0) hardware::prefetch(at(step - 1, position) + i * kPathThreads);
      reinterpret_cast<TapePiece*>(&values)[i] = at(step, position)[i * kPathThreads];
    }
    return values;
  }

  PATHFOLD_INLINE Lanes counts() const {
    return by_lane([&](int i) { return Real(static_cast<int>(threadIdx.x) * kLanes + i < paths_); });
  }

  PATHFOLD_INLINE void make_room() { sums_.make_room(slots_); }
  PATHFOLD_INLINE void accumulate(Real slot, const Lanes& values) { sums_.add(slot, values); }
  PATHFOLD_INLINE void scatter(const Lanes& slots, const Lanes& first, const Lanes& second) const {
    scatter_pairs(slots_, slots, first, second);
  }
  // The next step adds to some of the same slots.
  PATHFOLD_INLINE void end_step() { sums_.flush(slots_); }

 private:
  // Those of neighbouring threads lie side by side.
  static constexpr int kPieces = sizeof(Lanes) / sizeof(TapePiece);

  PATHFOLD_INLINE TapePiece* at(int step, int position) const {
    return tape_ + (static_cast<i64>(step) * kTapeWidth + position) * (kPieces * kPathThreads);
  }

  TapePiece* tape_;
  Real* slots_;
  int paths_;
  SlotSums sums_;
};

extern "C" __global__ void __launch_bounds__(kPathThreads, kFewestBlocks)
    run_paths(const __grid_constant__ AdjointArguments<Real> arguments) {
  prepare_math(arguments.paths);
  prepare_scatter();
  const u64 first = arguments.paths.first_path + static_cast<u64>(blockIdx.x) * kRound;
  AdjointSink sink(arguments, paths_in_chunk(arguments.paths, first));
  simulate(arguments.paths, Draws(arguments.paths, first), sink);
}

}  // namespace pathfold
