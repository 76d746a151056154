#include "risk/shared_boundaries.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace pathfold {
namespace {

constexpr std::size_t kMostSamples = 4096;
// Of the paths nearest to one boundary, so many must also be near the other, with margins in nearly one ratio.
constexpr std::size_t kNearestPaths = 48;
constexpr std::size_t kFewestAgreeing = 4;
// One ratio over margins of different sizes is no chance. Far in a tail they are all alike, and it bends more.
constexpr double kRatioTolerance = 1.01;
constexpr double kLeastSpan = 1.5;
constexpr double kTailSpan = 3;
constexpr double kTailRatioTolerance = 1.1;
constexpr double kNearShare = 0.05;
// Well within kFlippedMargins, also after rounding.
constexpr double kMostMismatch = 1.3;

struct NearPaths {
  std::vector<std::size_t> nearest;
  double near_limit = 0;
};

NearPaths near_paths_of(std::span<const double> values) {
  std::vector<std::size_t> paths;
  for (std::size_t path = 0; path < values.size(); ++path) {
    if (std::isfinite(values[path])) paths.push_back(path);
  }
  const auto near = static_cast<std::size_t>(kNearShare * static_cast<double>(values.size()));
  if (paths.size() <= std::max(near, kNearestPaths)) return {};
  const auto size_of = [&](std::size_t path) { return std::abs(values[path]); };
  std::ranges::partial_sort(paths, paths.begin() + static_cast<std::ptrdiff_t>(std::max(near, kNearestPaths) + 1), {},
                            size_of);
  return {{paths.begin(), paths.begin() + kNearestPaths}, size_of(paths[near])};
}

// How much larger the second margin is than the first, where they vanish together.
std::optional<double> common_ratio(std::span<const double> one, const NearPaths& near_one,
                                   std::span<const double> other, const NearPaths& near_other) {
  std::vector<std::pair<double, double>> ratios;  // each with the size of the first margin
  for (const std::size_t path : near_one.nearest) {
    if (!(std::abs(other[path]) <= near_other.near_limit)) continue;
    ratios.emplace_back(std::abs(other[path] / one[path]), std::abs(one[path]));
  }
  std::ranges::sort(ratios);
  const bool is_in_tail =
      ratios.size() == kNearestPaths &&
      std::abs(one[near_one.nearest.back()]) < kTailSpan * std::abs(one[near_one.nearest[kFewestAgreeing]]);
  for (std::size_t i = 0; i + kFewestAgreeing <= ratios.size(); ++i) {
    const auto run = std::span(ratios).subspan(i, kFewestAgreeing);
    const auto [least, most] = std::ranges::minmax(run, {}, &std::pair<double, double>::second);
    const double spread = run.back().first / run.front().first;
    if (is_in_tail ? spread < kTailRatioTolerance
                   : spread < kRatioTolerance && most.second > kLeastSpan * least.second) {
      return run.front().first;
    }
  }
  return std::nullopt;
}

}  // namespace

bool match_shared_boundaries(std::span<const MarginSample> samples) {
  if (samples.empty() || samples.front().site == samples.back().site) return true;
  if (samples.size() > kMostSamples) return false;
  std::vector<NearPaths> near;
  for (const MarginSample& sample : samples) near.push_back(near_paths_of(sample.values));
  struct Match {
    double* one;
    double* other;
    double ratio;
  };
  std::vector<Match> matches;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    for (std::size_t j = 0; j < samples.size(); ++j) {
      if (samples[i].site == samples[j].site) continue;
      const std::optional<double> ratio = common_ratio(samples[i].values, near[i], samples[j].values, near[j]);
      if (ratio) matches.push_back({samples[i].inverse_window, samples[j].inverse_window, *ratio});
    }
  }
  // A second round passes a narrowing on to further spellings.
  for (int round = 0; round < 2; ++round) {
    for (const auto& [one, other, ratio] : matches) {
      if (*other * ratio > kMostMismatch * *one) *one = *other * ratio;
      if (*one > kMostMismatch * *other * ratio) *other = *one / ratio;
    }
  }
  return true;
}

}  // namespace pathfold
