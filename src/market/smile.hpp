// One expiry's total implied variance w as a smooth function of k = log(strike / forward).
#pragma once

#include <cstddef>
#include <vector>

#include "market/banded_least_squares.hpp"

namespace pathfold {

// The coefficients of a spline on a SmileGrid. Smiles on one grid are added and scaled coefficient by coefficient.
using Smile = std::vector<double>;

// A smile and its first two derivatives at one k.
struct SmilePoint {
  double value = 0;
  double slope = 0;
  double curvature = 0;

  SmilePoint plus(const SmilePoint& other, double weight) const {
    return {value + weight * other.value, slope + weight * other.slope, curvature + weight * other.curvature};
  }
};

// How the point at k depends on four coefficients, from `first` on.
struct Stencil {
  double k = 0;
  std::size_t first = 0;
  Band value{};
  Band slope{};
  Band curvature{};

  SmilePoint of(const Smile& smile) const;
};

// Cubic B-splines, evenly spaced in asinh(k / core): fine near the money and coarse in the wings.
class SmileGrid {
 public:
  SmileGrid() = default;
  // Covers at least -reach to reach.
  SmileGrid(double core, double reach);

  std::size_t cells() const { return 2 * half_cells_; }
  std::size_t coefficients() const { return cells() + kBandWidth - 1; }
  // Outside the grid, the stencil of its nearest end.
  Stencil at(double k) const;
  // `fraction` runs from 0 to 1 across the cell.
  Stencil in_cell(std::size_t cell, double fraction) const;

 private:
  Stencil make_stencil(std::size_t cell, double fraction, double k) const;

  double core_ = 1;
  std::size_t half_cells_ = 1;
};

// The density at k over that of a flat smile of the same variance; the denominator of Dupire's formula. Butterflies
// have positive prices where it is positive. The variance must be positive.
double density_ratio(double k, const SmilePoint& w);
// Its derivatives by the value, the slope and the curvature.
SmilePoint density_ratio_gradient(double k, const SmilePoint& w);

}  // namespace pathfold
