#include "models/local_vol_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/threads.hpp"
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

LocalVolRows::LocalVolRows(std::shared_ptr<const LocalVolRows> base, std::size_t expiry, std::size_t strike,
                           double shift)
    : surface_(base->surface_.shifted(shift, std::pair(expiry, strike))), base_(std::move(base)) {
  const std::vector<double>& expiries = surface_.quotes().times;
  differs_from_ = expiry > 0 ? expiries[expiry - 1] : 0;
  differs_until_ = expiry + 1 < expiries.size() ? expiries[expiry + 1] : HUGE_VAL;
}

std::shared_ptr<const LocalVolRows::Row> LocalVolRows::of(const Period& period) const {
  if (base_) {
    std::shared_ptr<const Row> before = base_->of(period);
    if (period.to <= differs_from_ || period.from >= differs_until_) return before;
    return std::make_shared<Row>(make_row(period, before->lowest, before->spacing));
  }
  {
    const std::scoped_lock lock(lock_);
    if (const auto known = known_.find(period); known != known_.end()) return known->second;
  }
  const auto [lowest, highest] = surface_.likely_range(period.from, period.to);
  auto row =
      std::make_shared<Row>(make_row(period, lowest, (highest - lowest) / static_cast<double>(period.nodes - 1)));
  const std::scoped_lock lock(lock_);
  if (known_.size() > 4 * kMostRowsPerAsset) known_.clear();
  return known_[period] = std::move(row);
}

LocalVolRows::Row LocalVolRows::make_row(const Period& period, double lowest, double spacing) const {
  const auto variance_at = [&](double moneyness) { return surface_.local_variance(period.from, period.to, moneyness); };
  Row row{lowest, spacing};
  std::vector<double> vols;
  for (std::size_t node = 0; node < period.nodes; ++node) {
    const LocalStep step = local_step(variance_at, lowest + static_cast<double>(node) * spacing, period.longest_step);
    vols.push_back(step.vol);
    row.tilts.push_back(step.tilt);
  }
  append_unbiased(vols, row.vols);
  return row;
}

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

void LocalVolTable::add(const LocalVolRows& rows, const Underlying& underlying) {
  auto dividend = underlying.dividends.begin();
  std::vector<std::size_t> ends{0};  // of the rows, as grid points
  for (std::size_t end = 1; end < times_.size(); ++end) {
    bool pays_cash = false;
    for (; dividend != underlying.dividends.end() && dividend->time <= times_[end] + kSameTime; ++dividend) {
      pays_cash = pays_cash || dividend->amount > 0;
    }
    if (!pays_cash && end - ends.back() < steps_per_row_ && end + 1 < times_.size()) continue;
    if (vols.size() + ends.size() * nodes_ > kMostTableNodes) {
      throw InputError(underlying.place, fmt::format("the local volatility tables would pass the limit of {} nodes; "
                                                     "use fewer assets or cash dividends",
                                                     kMostTableNodes));
    }
    ends.push_back(end);
  }

  constexpr std::size_t kRowsWorthAThread = 8;
  std::vector<std::shared_ptr<const LocalVolRows::Row>> made(ends.size() - 1);
  const auto threads = std::min<std::size_t>(default_thread_count(), made.size() / kRowsWorthAThread);
  for_each_task(made.size(), static_cast<int>(threads), [&](std::size_t i) {
    double longest = 0;
    for (std::size_t step = ends[i]; step < ends[i + 1]; ++step)
      longest = std::max(longest, times_[step + 1] - times_[step]);
    made[i] = rows.of({times_[ends[i]], times_[ends[i + 1]], longest, nodes_});
  });
  for (std::size_t i = 0; i < made.size(); ++i)
    add_row(*made[i], rows.surface(), underlying.spot, ends[i], ends[i + 1]);
  ++asset_;
}

void LocalVolTable::add_row(const LocalVolRows::Row& row, const VolSurface& surface, double spot,
                            std::size_t first_step, std::size_t end_step) {
  for (std::size_t step = first_step; step < end_step; ++step) {
    const std::size_t at = step * assets_ + asset_;
    row_starts[at] = static_cast<double>(vols.size());
    origins[at] = row.lowest + std::log(surface.forward(times_[step]) / spot);
    densities[at] = 1 / row.spacing;
  }
  vols.insert(vols.end(), row.vols.begin(), row.vols.end());
  tilts.insert(tilts.end(), row.tilts.begin(), row.tilts.end());
}

}  // namespace pathfold
