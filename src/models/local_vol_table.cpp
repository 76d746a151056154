#include "models/local_vol_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "market/clock.hpp"
#include "models/skewed_step.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kMostRowsPerAsset = 1024;
constexpr std::size_t kUsualTableNodes = std::size_t{1} << 22;
// Rows end at cash dividends too, which may take the table past its usual size. Floats hold whole numbers up to here.
constexpr std::size_t kMostTableNodes = std::size_t{1} << 24;

struct LocalStep {
  double vol = 0;
  double tilt = 0;  // per year
};

// Matches the mean and the skew of the log spot over a step to second order. Both follow from the local variance that
// paths meet half way through the step, here averaged by three-point Gauss-Hermite quadrature.
LocalStep local_step(const std::function<double(double)>& variance_at, double moneyness, double dt) {
  const double start = variance_at(moneyness);
  if (start == 0) return {};
  const double middle = moneyness - start * dt / 4;
  const double reach = std::sqrt(1.5 * start * dt);
  const double below = variance_at(middle - reach);
  const double above = variance_at(middle + reach);
  const double variance = (below + 4 * variance_at(middle) + above) / 6;
  const double most = std::min(kMostTilt, std::sqrt(variance * dt) / 2) / dt;
  const double tilt = std::clamp((below - above) / (8 * reach), -most, most);
  return {std::sqrt(variance - 2 * tilt * tilt * dt), tilt};
}

// Straight lines between nodes lie above a convex curve; this takes their mean excess off the nodes.
void append_unbiased(const std::vector<double>& row, std::vector<double>& table) {
  table.push_back(row.front());
  for (std::size_t i = 1; i + 1 < row.size(); ++i) {
    table.push_back(std::max(row[i] - (row[i - 1] - 2 * row[i] + row[i + 1]) / 12, 0.0));
  }
  table.push_back(row.back());
}

}  // namespace

LocalVolTable::LocalVolTable(std::span<const double> times, std::size_t assets)
    : row_starts((times.size() - 1) * assets),
      origins(row_starts.size()),
      densities(row_starts.size()),
      times_(times),
      assets_(assets),
      nodes_(assets <= 16 ? 256 : 128) {
  const std::size_t rows = std::min(kUsualTableNodes / (assets * nodes_), kMostRowsPerAsset);
  steps_per_row_ = (times.size() - 1 + rows - 1) / rows;
}

void LocalVolTable::add(const VolSurface& surface, const Underlying& underlying) {
  auto dividend = underlying.dividends.begin();
  std::size_t first = 0;
  for (std::size_t end = 1; end < times_.size(); ++end) {
    bool pays_cash = false;
    for (; dividend != underlying.dividends.end() && dividend->time <= times_[end] + kSameTime; ++dividend) {
      pays_cash = pays_cash || dividend->amount > 0;
    }
    if (!pays_cash && end - first < steps_per_row_ && end + 1 < times_.size()) continue;
    if (vols.size() + nodes_ > kMostTableNodes) {
      throw InputError(underlying.place, fmt::format("the local volatility tables would pass the limit of {} nodes; "
                                                     "use fewer assets or cash dividends",
                                                     kMostTableNodes));
    }
    add_row(surface, underlying.spot, first, end);
    first = end;
  }
  ++asset_;
}

void LocalVolTable::add_row(const VolSurface& surface, double spot, std::size_t first_step, std::size_t end_step) {
  const double from = times_[first_step];
  const double to = times_[end_step];
  const auto [lowest, highest] = surface.likely_range(from, to);
  const double spacing = (highest - lowest) / static_cast<double>(nodes_ - 1);
  double longest = 0;
  for (std::size_t step = first_step; step < end_step; ++step) {
    const std::size_t at = step * assets_ + asset_;
    row_starts[at] = static_cast<double>(vols.size());
    origins[at] = lowest + std::log(surface.forward(times_[step]) / spot);
    densities[at] = 1 / spacing;
    longest = std::max(longest, times_[step + 1] - times_[step]);
  }

  const auto variance_at = [&](double moneyness) { return surface.local_variance(from, to, moneyness); };
  std::vector<double> row;
  for (std::size_t node = 0; node < nodes_; ++node) {
    const LocalStep step = local_step(variance_at, lowest + static_cast<double>(node) * spacing, longest);
    row.push_back(step.vol);
    tilts.push_back(step.tilt);
  }
  append_unbiased(row, vols);
}

}  // namespace pathfold
