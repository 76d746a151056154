// What one thread keeps for an adjoint sweep: the tape of a tile, and the slots of a chunk.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/statistics.hpp"
#include "cpu/simd.hpp"
#include "program/kernel.hpp"

namespace pathfold {

template <class Real>
class AdjointMemory {
 public:
  explicit AdjointMemory(const Kernel& kernel)
      : projection_(*kernel.projection),
        tape_width_(kernel.tape_width),
        tape_(tape_width_ * kernel.steps * kTilePaths),
        slots_(projection_.slots) {}

  void begin_tile(int paths) { paths_ = paths; }
  void write_counts(Real* tile) const {
    for (int path = 0; path < kTilePaths; ++path) tile[lane_of(path)] = path < paths_ ? 1 : 0;
  }
  Real* tape(int step, int position) { return &tape_[(step * tape_width_ + position) * kTilePaths]; }

  void accumulate(int slot, Real total) { slots_[slot] += total; }

  void scatter(const Real* slots, const Real* first, const Real* second) {
    for (int lane = 0; lane < kTilePaths; ++lane) {
      double* pair = &slots_[static_cast<int>(slots[lane])];
      pair[0] += first[lane];
      pair[1] += second[lane];
    }
  }

  // Ends a chunk of this many paths.
  void project_into(Sums& sums, std::span<const Centring> centring, u64 paths) {
    for (std::size_t row = 0; row < projection_.outputs.size(); ++row) {
      const int output = projection_.outputs[row];
      const double total = row_total(row) * centring[output].scale;
      sums.add(output, 1, total);
      sums.add(output, 2, total * total / static_cast<double>(paths));
    }
    std::ranges::fill(slots_, 0);
  }

 private:
  // In four sums, which need not wait for each other.
  double row_total(std::size_t row) const {
    const auto term = [&](int i) { return projection_.weights[i] * slots_[projection_.columns[i]]; };
    std::array<double, 4> sums{};
    int i = projection_.row_starts[row];
    for (; i + 4 <= projection_.row_starts[row + 1]; i += 4) {
      sums = {sums[0] + term(i), sums[1] + term(i + 1), sums[2] + term(i + 2), sums[3] + term(i + 3)};
    }
    for (; i < projection_.row_starts[row + 1]; ++i) sums[0] += term(i);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  const Projection& projection_;
  std::size_t tape_width_;
  std::vector<Real> tape_;
  std::vector<double> slots_;
  int paths_ = 0;
};

}  // namespace pathfold
