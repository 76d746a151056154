#include "variance/shifted_sample.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace pathfold {
namespace {

std::vector<std::span<const double>> columns_of(const PilotSample& outputs, std::size_t first, std::size_t count) {
  std::vector<std::span<const double>> columns;
  while (columns.size() < count) columns.push_back(outputs[first + columns.size()]);
  return columns;
}

}  // namespace

ShiftedSample::ShiftedSample(PilotSample outputs, std::size_t trades, const Mixture& mixture, std::size_t tilts)
    : outputs_(std::move(outputs)),
      points_(mixture, columns_of(outputs_, trades, mixture[0].drift.size())),
      jump_terms_(columns_of(outputs_, trades + mixture[0].drift.size(), tilts)),
      weights_(points_.weights()) {
  for (std::size_t i = 0; i < weights_.size() && tilts > 0; ++i) {
    long double density = 0;
    for (const std::span<const double> terms : jump_terms_) density += std::exp(terms[i]);
    weights_[i] *= jump_weights_.emplace_back(1 / density);
  }
}

std::vector<double> ShiftedSample::tilt_shares(const std::vector<long double>& raw_masses) const {
  if (jump_terms_.empty()) return {};
  const std::vector<double> all = tempered(raw_masses);
  const double total = std::accumulate(all.begin(), all.end(), 0.0);
  std::vector<double> shares;
  for (const std::span<const double> terms : jump_terms_) {
    double& share = shares.emplace_back();
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i] > 0) share += all[i] / total * static_cast<double>(std::exp(terms[i]) * jump_weights_[i]);
    }
  }
  return shares;
}

std::pair<double, double> ShiftedSample::median(int trade) const {
  std::map<double, long double> chances;
  long double total = 0;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if (!std::isfinite(outputs_[trade][i])) continue;
    chances[outputs_[trade][i]] += weights_[i];
    total += weights_[i];
  }
  long double below = 0;
  for (const auto& [value, chance] : chances) {
    if ((below += chance) >= total / 2) return {value, static_cast<double>(chance / total)};
  }
  return {0, 0};
}

std::vector<long double> ShiftedSample::masses(int trade, double level) const {
  std::vector<long double> masses = weights_;
  for (std::size_t i = 0; i < masses.size(); ++i) {
    masses[i] *= std::isfinite(outputs_[trade][i]) ? std::abs(outputs_[trade][i] - level) : 0;
  }
  return masses;
}

double ShiftedSample::size(int trade, double level) const {
  const std::vector<long double> all = masses(trade, level);
  return static_cast<double>(std::accumulate(all.begin(), all.end(), 0.0L) / all.size());
}

double ShiftedSample::rarity(int trade, double level, bool of_plain_paths) const {
  const std::vector<long double> all = masses(trade, level);
  const long double total = std::accumulate(all.begin(), all.end(), 0.0L);
  long double squares = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i] > 0) squares += all[i] * all[i] / (of_plain_paths ? weights_[i] : 1);
  }
  return total > 0 ? static_cast<double>(std::min(all.size() * squares / (total * total), 1e300L)) : 0;
}

}  // namespace pathfold
