// What a path reads of local volatility: for each step and asset, a row of nodes evenly spaced in the log of the spot.
#pragma once

#include <span>
#include <vector>

#include "market/vol_surface.hpp"

namespace pathfold {

// On a long grid, neighbouring steps share a row, which holds their average. That bounds the table's size.
class LocalVolTable {
 public:
  // `times` are the grid's, from 0.
  LocalVolTable(std::span<const double> times, std::size_t assets);

  // Adds the rows of the next asset. Throws InputError if the table outgrows the indices of single precision.
  void add(const VolSurface& surface, const Underlying& underlying);

  std::size_t nodes() const { return nodes_; }

  // By node: the deviation over the root of the step's length, and the tilt over its length, of `skewed_step`.
  std::vector<double> vols;
  std::vector<double> tilts;
  // By step and asset: the index of the row's first node, the log(spot / today's spot) there, and nodes per unit of it.
  std::vector<double> row_starts;
  std::vector<double> origins;
  std::vector<double> densities;

 private:
  void add_row(const VolSurface& surface, double spot, std::size_t first_step, std::size_t end_step);

  std::span<const double> times_;
  std::size_t assets_;
  std::size_t nodes_;
  std::size_t steps_per_row_;
  std::size_t asset_ = 0;
};

}  // namespace pathfold
