// What a path reads of local volatility: for each step and asset, a row of nodes evenly spaced in the log of the spot.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "market/vol_surface.hpp"

namespace pathfold {

// The rows of one surface. Greeks ask for the same ones again for each input, so they are kept.
class LocalVolRows {
 public:
  struct Period {
    double from = 0;
    double to = 0;
    double longest_step = 0;
    std::size_t nodes = 0;

    auto operator<=>(const Period&) const = default;
  };
  struct Row {
    double lowest = 0;  // log(spot / forward)
    double spacing = 0;
    std::vector<double> vols;
    std::vector<double> tilts;
  };

  explicit LocalVolRows(VolSurface surface) : surface_(std::move(surface)) {}
  // Those of `base` with one quote moved. The nodes stay where they are.
  LocalVolRows(std::shared_ptr<const LocalVolRows> base, std::size_t expiry, std::size_t strike, double shift);

  const VolSurface& surface() const { return surface_; }
  std::shared_ptr<const Row> of(const Period& period) const;

 private:
  Row make_row(const Period& period, double lowest, double spacing) const;

  VolSurface surface_;
  std::shared_ptr<const LocalVolRows> base_;
  double differs_from_ = 0;
  double differs_until_ = 0;
  mutable std::mutex lock_;
  mutable std::map<Period, std::shared_ptr<const Row>> known_;
};

// On a long grid, neighbouring steps share a row, which holds their average. That bounds the table's size.
class LocalVolTable {
 public:
  // `times` are the grid's, from 0.
  LocalVolTable(std::span<const double> times, std::size_t assets);

  // Adds the rows of the next asset. Throws InputError if the table outgrows the indices of single precision.
  void add(const LocalVolRows& rows, const Underlying& underlying);

  std::size_t nodes() const { return nodes_; }

  // By node: the deviation over the root of the step's length, and the tilt over its length, of `skewed_step`.
  std::vector<double> vols;
  std::vector<double> tilts;
  // By step and asset: the index of the row's first node, the log(spot / today's spot) there, and nodes per unit of it.
  std::vector<double> row_starts;
  std::vector<double> origins;
  std::vector<double> densities;

 private:
  void add_row(const LocalVolRows::Row& row, const VolSurface& surface, double spot, std::size_t first_step,
               std::size_t end_step);

  std::span<const double> times_;
  std::size_t assets_;
  std::size_t nodes_;
  std::size_t steps_per_row_;
  std::size_t asset_ = 0;
};

}  // namespace pathfold
