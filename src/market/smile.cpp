#include "market/smile.hpp"

#include <algorithm>
#include <cmath>

namespace pathfold {
namespace {

constexpr double kCellWidth = 0.08;  // in asinh(k / core)

}  // namespace

SmilePoint Stencil::of(const Smile& smile) const {
  SmilePoint point;
  for (std::size_t i = 0; i < kBandWidth; ++i) point = point.plus({value[i], slope[i], curvature[i]}, smile[first + i]);
  return point;
}

SmileGrid::SmileGrid(double core, double reach)
    : core_(core), half_cells_(static_cast<std::size_t>(std::asinh(reach / core) / kCellWidth) + 1) {}

Stencil SmileGrid::at(double k) const {
  const double position = std::asinh(k / core_) / kCellWidth + static_cast<double>(half_cells_);
  if (!(position > 0)) return in_cell(0, 0);
  if (position >= static_cast<double>(cells())) return in_cell(cells() - 1, 1);
  return make_stencil(static_cast<std::size_t>(position), position - std::floor(position), k);
}

Stencil SmileGrid::in_cell(std::size_t cell, double fraction) const {
  const double position = static_cast<double>(cell) + fraction - static_cast<double>(half_cells_);
  return make_stencil(cell, fraction, core_ * std::sinh(kCellWidth * position));
}

Stencil SmileGrid::make_stencil(std::size_t cell, double fraction, double k) const {
  const double t = fraction;
  const double s = 1 - t;
  const Band first{-s * s / 2, t * (1.5 * t - 2), s * (2 - 1.5 * s), t * t / 2};
  const Band second{s, 3 * t - 2, 3 * s - 2, t};
  const double cells_per_k = 1 / (kCellWidth * std::sqrt(core_ * core_ + k * k));

  Stencil stencil{.k = k, .first = cell};
  stencil.value = {s * s * s / 6, 2.0 / 3 + t * t * (t / 2 - 1), 2.0 / 3 + s * s * (s / 2 - 1), t * t * t / 6};
  for (std::size_t i = 0; i < kBandWidth; ++i) {
    stencil.slope[i] = first[i] * cells_per_k;
    stencil.curvature[i] = (second[i] - kCellWidth * kCellWidth * k * stencil.slope[i]) * cells_per_k * cells_per_k;
  }
  return stencil;
}

double density_ratio(double k, const SmilePoint& w) {
  const double skew = 1 - k * w.slope / (2 * w.value);
  return skew * skew - w.slope * w.slope * (1 / w.value + 0.25) / 4 + w.curvature / 2;
}

SmilePoint density_ratio_gradient(double k, const SmilePoint& w) {
  const double relative_slope = w.slope / w.value;
  const double skew = 1 - k * relative_slope / 2;
  return {.value = relative_slope * (skew * k / w.value + relative_slope / 4),
          .slope = -skew * k / w.value - relative_slope / 2 - w.slope / 8,
          .curvature = 0.5};
}

}  // namespace pathfold
