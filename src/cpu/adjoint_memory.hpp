// What one thread keeps for an adjoint sweep: the tape of a tile, and the slots of a chunk.
#pragma once

#include <algorithm>
#include <array>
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

  // Reading a pair that half overlaps one just written stalls the processor. So pairs that start at an odd slot go to
  // a second copy of the slots.
  void scatter(const Real* slots, const Real* first, const Real* second) {
    const int count = projector_.projection().slots;
    slots_.resize(2 * static_cast<std::size_t>(count));
    std::array<int, kTilePaths> places;
    std::array<std::array<double, 2>, kTilePaths> amounts;
    for (int lane = 0; lane < kTilePaths; ++lane) {
      const int slot = static_cast<int>(slots[lane]);
      places[lane] = slot + (-(slot & 1) & count);
      amounts[lane] = {first[lane], second[lane]};
    }
    for (int lane = 0; lane < kTilePaths; ++lane) {
      double* pair = &slots_[places[lane]];
      pair[0] += amounts[lane][0];
      pair[1] += amounts[lane][1];
    }
  }

  // Ends a chunk of this many paths.
  void project_into(Sums& sums, std::span<const Centring> centring, u64 paths) {
    const std::size_t count = projector_.projection().slots;
    for (std::size_t slot = count; slot < slots_.size(); ++slot) slots_[slot - count] += slots_[slot];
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
  const Projector& projector_;
  std::size_t tape_width_;
  std::vector<Real> tape_;
  std::vector<double> slots_;
  int paths_ = 0;
};

}  // namespace pathfold
