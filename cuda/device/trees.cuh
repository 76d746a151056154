// Backward induction through binomial trees. Each warp takes one tree, and steps with its nodes in registers.
#pragma once

#include "cuda/tree_arguments.hpp"

namespace pathfold {

static_assert(kRoundSteps == kTreeLanes, "each lane keeps the exercise line of one step of a round");

constexpr unsigned kWholeWarp = 0xffffffff;

__device__ __forceinline__ float larger(float a, float b) { return ::fmaxf(a, b); }
__device__ __forceinline__ double larger(double a, double b) { return a > b ? a : b; }

template <class Real>
struct TreeRows {
  Real* values;
  Real* spare;
  Real* excess;

  // Makes what the lanes wrote to the spare row the values.
  __device__ void turn() {
    Real* written = spare;
    spare = values;
    values = written;
    __syncwarp();
  }
};

// Neighbouring nodes of a tree, `kHeld` in each lane, so that a step passes only one value between two lanes.
template <class Real, int kHeld, bool kAmerican>
class NodeTile {
 public:
  static constexpr int kNodes = kHeld * kTreeLanes;

  // Places outside the tree repeat its edge.
  __device__ NodeTile(const TreeRows<Real>& rows, int nodes, int first, int lane) : lane_(lane) {
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      const int node = ::min(::max(first + lane * kHeld + k, 0), nodes - 1);
      values_[k] = rows.values[node];
      if constexpr (kAmerican) excess_[k] = rows.excess[node];
    }
  }

  __device__ void take_round(Rounds<Real>& rounds, RoundLine& lines) {
    const RoundedLine<Real> line = rounds.scaled(lines.next_round());
    const int pairs = rounds.pairs();
#pragma unroll 2
    for (int pair = 0; pair < pairs; ++pair) {
      step_from_below(rounds.odds());
      exercise(line, 2 * pair);
      step_from_above(rounds.odds());
      exercise(line, 2 * pair + 1);
    }
    shrink(rounds.finish());
  }

  // Leaves out `margin` nodes at each end.
  __device__ void store(Real* row, int nodes, int first, int margin) const {
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      const int place = lane_ * kHeld + k;
      if (place >= margin && place < kNodes - margin && first + place < nodes) row[first + place] = values_[k];
    }
  }

 private:
  // The two lanes at the ends take a value of their own, which is as good as any so far out.
  __device__ void step_from_below(Real odds) {
    const Real below = __shfl_up_sync(kWholeWarp, values_[kHeld - 1], 1);
#pragma unroll
    for (int k = kHeld - 1; k > 0; --k) values_[k] = ::fma(odds, values_[k - 1], values_[k]);
    values_[0] = ::fma(odds, below, values_[0]);
  }

  __device__ void step_from_above(Real odds) {
    const Real above = __shfl_down_sync(kWholeWarp, values_[0], 1);
#pragma unroll
    for (int k = 0; k < kHeld - 1; ++k) values_[k] = ::fma(odds, values_[k + 1], values_[k]);
    values_[kHeld - 1] = ::fma(odds, above, values_[kHeld - 1]);
  }

  __device__ void exercise(const RoundedLine<Real>& own_line, int step) {
    if constexpr (kAmerican) {
      const Real at_origin = __shfl_sync(kWholeWarp, own_line.at_origin, step);
      const Real per_excess = __shfl_sync(kWholeWarp, own_line.per_excess, step);
#pragma unroll
      for (int k = 0; k < kHeld; ++k) values_[k] = larger(::fma(per_excess, excess_[k], at_origin), values_[k]);
    }
  }

  __device__ void shrink(Shrinkage<Real> by) {
#pragma unroll
    for (int k = 0; k < kHeld; ++k) values_[k] = ::fma(values_[k], by.high, values_[k] * by.low);
  }

  int lane_;
  Real values_[kHeld];                  // NOLINT(modernize-avoid-c-arrays): NVRTC has no std::array
  Real excess_[kAmerican ? kHeld : 1];  // NOLINT(modernize-avoid-c-arrays)
};

// A tree that fits one tile stays in registers for the whole stage. A wider one goes a round at a time through tiles
// that overlap by the nodes which a round spoils.
template <class Real, int kHeld, bool kAmerican>
__device__ void step_in_tiles(const TreeStage& stage, int nodes, TreeRows<Real>& rows, int lane) {
  using Tile = NodeTile<Real, kHeld, kAmerican>;
  const bool fits = nodes <= Tile::kNodes;
  const int margin = fits ? 0 : kRoundPairs;
  Rounds<Real> rounds(stage);
  RoundLine lines = kAmerican ? RoundLine(stage, rounds.odds(), lane + 1) : RoundLine();
  while (rounds.pairs() > 0) {
    const Rounds<Real> rounds_before = rounds;
    const RoundLine lines_before = lines;
    for (int first = -margin; first + margin < nodes; first += Tile::kNodes - 2 * margin) {
      rounds = rounds_before;
      lines = lines_before;
      Tile tile(rows, nodes, first, lane);
      do {
        tile.take_round(rounds, lines);
      } while (fits && rounds.pairs() > 0);
      tile.store(rows.spare, nodes, first, margin);
    }
    rows.turn();
  }
}

// Each size of tile adds compile time, so there are only a few.
template <class Real, bool kAmerican, int kHeld = 6>
__device__ void step_in_smallest_tile(const TreeStage& stage, int nodes, TreeRows<Real>& rows, int lane) {
  constexpr int kMostHeld = 16;
  if constexpr (kHeld < kMostHeld) {
    if (nodes > kHeld * kTreeLanes) {
      return step_in_smallest_tile<Real, kAmerican, kHeld + (kHeld < 12 ? 2 : 4)>(stage, nodes, rows, lane);
    }
  }
  step_in_tiles<Real, kHeld, kAmerican>(stage, nodes, rows, lane);
}

template <class Real>
__device__ void roll_back_tree(const TreeArguments& arguments) {
  const int lane = static_cast<int>(threadIdx.x % kTreeLanes);
  const int warp = static_cast<int>(blockIdx.x * kTreesPerBlock + threadIdx.x / kTreeLanes);
  if (warp >= arguments.slot_count) return;
  const TreeSlot slot = arguments.slots[warp];
  const Tree tree = arguments.trees[slot.tree];
  TreeRows<Real> rows{static_cast<Real*>(arguments.rows) + slot.first_number};
  rows.spare = rows.values + tree.nodes;
  rows.excess = rows.spare + tree.nodes;
  for (int node = lane; node < tree.nodes; node += kTreeLanes) {
    rows.excess[node] = static_cast<Real>(::expm1(tree.position(node)));
  }
  __syncwarp();

  for (int i = 0; i < tree.stages; ++i) {
    const TreeStage& stage = arguments.stages[tree.first_stage + i];
    if (stage.kind == TreeStage::Kind::steps) {
      step_in_smallest_tile<Real, false>(stage, tree.nodes, rows, lane);
    } else if (stage.kind == TreeStage::Kind::american_steps) {
      step_in_smallest_tile<Real, true>(stage, tree.nodes, rows, lane);
    } else {
      for (int node = lane; node < tree.nodes; node += kTreeLanes) {
        rows.spare[node] = value_before(tree, stage, rows.values, rows.excess, node);
      }
      rows.turn();
    }
  }
  const Real* origin = rows.values + tree.origin;
  if (lane == 0) arguments.tops[slot.tree] = {origin[-1], origin[0], origin[1]};
}

}  // namespace pathfold
