#include "market/vol_surface.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

namespace pathfold {
namespace {

using QuoteRows = std::vector<std::vector<SmileQuote>>;

SmileGrid grid_for(const QuoteRows& rows) {
  double reach = 3;
  for (const auto& row : rows) {
    for (const SmileQuote& quote : row) {
      reach = std::max(reach, 2 * std::abs(quote.k) + 10 * std::sqrt(quote.variance) + quote.variance);
    }
  }
  return {std::clamp(std::sqrt(central_variance(rows.front())), 1e-3, 0.2), reach};
}

// Compares a row with the smile of the row before.
std::optional<QuoteFault> calendar_fault(const SmileGrid& grid, const Smile& earlier, const QuoteRows& rows,
                                         std::size_t row) {
  std::optional<QuoteFault> fault;
  double worst = 2.5;  // both rows are rounded, and the fit is not exact
  for (const SmileQuote& quote : rows[row]) {
    // Far from the money the limit exceeds the variance itself: no price depends on such a quote.
    if (quote.limit > quote.variance && quote.variance > kNoVariance) continue;
    const double before = grid.at(quote.k).of(earlier).value;
    const double shortfall = (before - quote.variance) / quote.rounding;
    if (shortfall <= worst) continue;
    worst = shortfall;
    fault = {row, quote.strike, "calendar arbitrage",
             fmt::format("the total variance (vol^2 * time) is {:.4g}, below the {:.4g} of the expiry before at the "
                         "same forward moneyness; it must not fall with time",
                         quote.variance, before)};
  }
  return fault;
}

// `growth` is the derivative of the total variance by time.
double dupire_variance(double k, SmilePoint point, double growth) {
  point.value = std::max(point.value, kNoVariance);
  return std::max(growth, 0.0) / std::max(density_ratio(k, point), kLeastDensityRatio);
}

}  // namespace

VolSurface::VolSurface(const SurfaceQuotes& quotes, const Underlying& underlying, const Curve& rate)
    : split_(underlying, rate, quotes.times.back()), times_(quotes.times) {
  times_.insert(times_.begin(), 0);
  source_ = std::make_shared<Source>(Source{quotes, martingale_quotes(quotes, split_, faults_)});
  if (faults_.empty()) fit(source_->rows);
}

VolSurface VolSurface::shifted(double shift, std::optional<std::pair<std::size_t, std::size_t>> quote) const {
  VolSurface moved = *this;
  for (std::size_t row = 0; row < source_->rows.size(); ++row) {
    if (quote && quote->first != row) continue;
    std::vector<double> changes;
    for (const SmileQuote& restated : source_->rows[row]) {
      const auto variance = [&](double by) { return martingale_variance(quotes(), split_, row, restated.strike, by); };
      changes.push_back(!quote || quote->second == restated.strike ? variance(shift) - variance(0) : 0);
    }
    Smile& smile = moved.smiles_[row + 1];
    std::ranges::transform(smile, smile_change(grid_, source_->rows[row], changes), smile.begin(), std::plus<>());
  }
  return moved;
}

void VolSurface::fit(const QuoteRows& rows) {
  grid_ = grid_for(rows);
  smiles_.emplace_back(grid_.coefficients(), 0.0);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (const auto fault = calendar_fault(grid_, smiles_.back(), rows, row)) {
      faults_.push_back(*fault);
      return;
    }
    std::span<const SmileQuote> later;
    if (row + 1 < rows.size()) later = rows[row + 1];
    SmileFit fitted = fit_smile(grid_, smiles_.back(), rows[row], later);
    if (!fitted.is_sound) {
      faults_.push_back({row, fitted.worst_strike, "butterfly or calendar arbitrage",
                         "no smooth smile that is free of it comes within 0.001 of this vol and its neighbours"});
      return;
    }
    smiles_.push_back(std::move(fitted.smile));
  }
}

std::size_t VolSurface::interval_of(double time) const {
  return static_cast<std::size_t>(std::upper_bound(times_.begin() + 1, times_.end(), time) - times_.begin());
}

double VolSurface::total_variance(double time, double k) const {
  const Stencil stencil = grid_.at(k);
  const std::size_t i = interval_of(time);
  const double before = stencil.of(smiles_[i - 1]).value;
  if (i == times_.size()) return before * time / times_.back();
  return std::lerp(before, stencil.of(smiles_[i]).value, (time - times_[i - 1]) / (times_[i] - times_[i - 1]));
}

double VolSurface::mean_variance(const Stencil& stencil, std::size_t interval, double from, double to) const {
  const SmilePoint before = stencil.of(smiles_[interval - 1]);
  const SmilePoint gain = stencil.of(smiles_[interval]).plus(before, -1);
  const double start = times_[interval - 1];
  const double length = times_[interval] - start;
  double mean = 0;
  for (const double node : {0.5 - std::numbers::inv_sqrt3 / 2, 0.5 + std::numbers::inv_sqrt3 / 2}) {
    const SmilePoint point = before.plus(gain, (from + node * (to - from) - start) / length);
    mean += dupire_variance(stencil.k, point, gain.value / length) / 2;
  }
  return mean;
}

double VolSurface::last_variance(const Stencil& stencil) const {
  const SmilePoint point = stencil.of(smiles_.back());
  return dupire_variance(stencil.k, point, point.value / times_.back());
}

double VolSurface::local_variance(double from, double to, double moneyness) const {
  const double reserve = split_.reserve((from + to) / 2);
  const double risky_share = reserve > 0 ? 1 - reserve * std::exp(-moneyness) : 1;
  if (risky_share <= 0) return 0;
  const Stencil stencil = grid_.at(reserve > 0 ? moneyness + std::log(risky_share / (1 - reserve)) : moneyness);
  double sum = 0;
  double start = from;
  for (std::size_t i = interval_of(from); start < to; ++i) {
    const bool is_quoted = i < times_.size();
    const double end = is_quoted ? std::min(to, times_[i]) : to;
    sum += (end - start) * (is_quoted ? mean_variance(stencil, i, start, end) : last_variance(stencil));
    start = end;
  }
  return risky_share * risky_share * sum / (to - from);
}

std::pair<double, double> VolSurface::likely_range(double from, double to) const {
  const double reserve = split_.reserve((from + to) / 2);
  const auto deviation = [&](double k) { return std::sqrt(std::max(total_variance(to, k), 1e-10)); };
  const auto end = [&](double side) {
    // Fat wings would stretch the range so far that little of it was left for the middle.
    const double farthest = 20 * deviation(0);
    double distance = 4 * deviation(0);
    for (int i = 0; i < 8; ++i) {
      const double there = deviation(side * distance);
      distance = std::min(there * (5 + there / 2), farthest);
    }
    return std::log(reserve + (1 - reserve) * std::exp(side * std::min(distance, 100.0)));
  };
  return {end(-1), end(1)};
}

double VolSurface::sharpness(double from, double to) const {
  constexpr int kPointsPerDeviation = 8;
  const double spacing = std::sqrt(std::max(total_variance(to, 0), kNoVariance)) / kPointsPerDeviation;
  double sum = 0;
  double weights = 0;
  for (int i = -3 * kPointsPerDeviation; i <= 3 * kPointsPerDeviation; ++i) {
    const double below = local_variance(from, to, (i - 1) * spacing);
    const double here = local_variance(from, to, i * spacing);
    const double above = local_variance(from, to, (i + 1) * spacing);
    const double root_slope = std::sqrt(above) - std::sqrt(below);
    const double weight = std::exp(-0.5 * i * i / (kPointsPerDeviation * kPointsPerDeviation));
    sum += weight * (std::abs(below - 2 * here + above) + root_slope * root_slope);
    weights += weight;
  }
  return sum / (weights * spacing * spacing);
}

}  // namespace pathfold
