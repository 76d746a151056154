// A projection as stretches of neighbouring slots, which is how the nodes of a surface reach its tables.
#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "program/program.hpp"

namespace pathfold {

class Projector {
 public:
  explicit Projector(const Projection& projection) : projection_(projection) {
    for (std::size_t row = 0; row < projection.outputs.size(); ++row) {
      first_stretches_.push_back(stretches_.size());
      for (int i = projection.row_starts[row]; i < projection.row_starts[row + 1]; ++i) {
        if (i == projection.row_starts[row] || projection.columns[i] != projection.columns[i - 1] + 1)
          stretches_.push_back({.first_slot = projection.columns[i]});
        ++stretches_.back().slots;
      }
    }
    first_stretches_.push_back(stretches_.size());
  }

  const Projection& projection() const { return projection_; }

  double row_total(std::size_t row, std::span<const double> slots) const {
    auto weights = projection_.weights.begin() + projection_.row_starts[row];
    double total = 0;
    for (std::size_t i = first_stretches_[row]; i < first_stretches_[row + 1]; ++i) {
      const Stretch& stretch = stretches_[i];
      total += std::transform_reduce(weights, weights + stretch.slots, slots.begin() + stretch.first_slot, 0.0);
      weights += stretch.slots;
    }
    return total;
  }

 private:
  struct Stretch {
    int first_slot = 0;
    int slots = 0;
  };

  const Projection& projection_;
  std::vector<Stretch> stretches_;
  std::vector<std::size_t> first_stretches_;  // by row, and the end of the last
};

}  // namespace pathfold
