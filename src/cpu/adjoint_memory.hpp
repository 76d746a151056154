// What one thread keeps for an adjoint sweep: the tape of a tile, and the slots of a chunk.
#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/statistics.hpp"
#include "cpu/projector.hpp"
#include "cpu/simd.hpp"
#include "program/kernel.hpp"

namespace pathfold {

template <class Real>
class AdjointMemory {
 public:
  AdjointMemory(const Kernel& kernel, const Projector& projector)
      : projector_(projector),
        tape_width_(kernel.tape_width),
        tape_(tape_width_ * kernel.steps * kTilePaths),
        slots_(projector.projection().slots) {}

  void begin_tile(int paths) { paths_ = paths; }
  void write_counts(Real* tile) const {
    for (int path = 0; path < kTilePaths; ++path) tile[lane_of(path)] = path < paths_ ? 1 : 0;
  }
  Real* tape(int step, int position) { return &tape_[(step * tape_width_ + position) * kTilePaths]; }

  void accumulate(int slot, Real total) { slots_[slot] += total; }

  void scatter(const Real* slots, const Real* first, const Real* second) {
    pairs_.resize(slots_.size());
    std::array<int, kTilePaths> places;
    std::array<Pair, kTilePaths> amounts;
    for (int lane = 0; lane < kTilePaths; ++lane) {
      places[lane] = static_cast<int>(slots[lane]);
      amounts[lane] = {first[lane], second[lane]};
    }
    for (int lane = 0; lane < kTilePaths; ++lane) {
      Pair& sum = pairs_[places[lane]];
      sum = {sum.own + amounts[lane].own, sum.next + amounts[lane].next};
    }
  }

  // Ends a chunk of this many paths.
  void project_into(Sums& sums, std::span<const Centring> centring, u64 paths) {
    double from_before = 0;
    for (std::size_t slot = 0; slot < pairs_.size(); ++slot) {
      const Pair pair = std::exchange(pairs_[slot], {});
      slots_[slot] += pair.own + std::exchange(from_before, pair.next);
    }
    const std::vector<int>& outputs = projector_.projection().outputs;
    for (std::size_t row = 0; row < outputs.size(); ++row) {
      const int output = outputs[row];
      const double total = projector_.row_total(row, slots_) * centring[output].scale;
      sums.add(output, 1, total);
      sums.add(output, 2, total * total / static_cast<double>(paths));
    }
    std::ranges::fill(slots_, 0);
  }

 private:
  // What was scattered to a slot and the next. In the slots themselves neighbouring pairs would half overlap, and
  // reading one just after the other was written stalls the processor.
  struct alignas(16) Pair {
    double own;
    double next;
  };

  const Projector& projector_;
  std::size_t tape_width_;
  std::vector<Real> tape_;
  std::vector<double> slots_;
  std::vector<Pair> pairs_;  // by slot; empty if nothing is scattered
  int paths_ = 0;
};

}  // namespace pathfold
