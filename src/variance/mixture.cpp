#include "variance/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace pathfold {
namespace {

constexpr double kWeakestMembership = 1e-3;
constexpr double kSmallestShare = 1e-6;
// Closer than this, squared, one component serves as well as two.
constexpr double kSameDrift = 1.5;
constexpr double kEffectivePoints = 200;

// A double's functions are many times quicker, and nearly always have the range.
long double wide_exp(double x) { return std::abs(x) < 700 ? std::exp(x) : std::exp(static_cast<long double>(x)); }
double wide_log(long double x) {
  return x == 0 || x > 1e-300L ? std::log(static_cast<double>(x)) : static_cast<double>(std::log(x));
}

double squared_distance(const Component& a, const Component& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.drift.size(); ++i) sum += (a.drift[i] - b.drift[i]) * (a.drift[i] - b.drift[i]);
  return sum;
}

}  // namespace

std::vector<double> tempered(const std::vector<long double>& masses) {
  const long double largest = std::ranges::max(masses);
  std::vector<double> logs;
  for (const long double mass : masses) logs.push_back(wide_log(mass / largest));
  const auto with_mass = static_cast<double>(std::ranges::count_if(masses, [](long double mass) { return mass > 0; }));
  std::vector<double> result(masses.size());
  for (double power = 1;; power *= 0.7) {
    std::ranges::transform(logs, result.begin(), [&](double logarithm) { return std::exp(power * logarithm); });
    const double total = std::accumulate(result.begin(), result.end(), 0.0);
    const double squares = std::inner_product(result.begin(), result.end(), result.begin(), 0.0);
    if (!(total * total < squares * std::min(kEffectivePoints, 0.5 * with_mass))) return result;
  }
}

void blend(Mixture& into, Mixture part, double total_share) {
  double total = 0;
  for (const Component& component : part) total += component.share;
  for (Component& component : part) into.emplace_back(std::move(component)).share *= total_share / total;
}

Mixture merged(Mixture mixture, std::size_t most) {
  std::ranges::stable_sort(mixture, std::greater(), &Component::share);
  Mixture kept;
  for (Component& next : mixture) {
    const auto gap_to = [&](const Component& other) {
      return squared_distance(next, other) - 1.5 * (next.noise + other.noise);
    };
    const auto nearest = std::ranges::min_element(kept, {}, gap_to);
    if (kept.empty() || (kept.size() < most && gap_to(*nearest) > kSameDrift)) {
      kept.push_back(std::move(next));
      continue;
    }
    nearest->share += next.share;
    const double part = next.share / nearest->share;
    for (std::size_t i = 0; i < next.drift.size(); ++i) nearest->drift[i] += part * (next.drift[i] - nearest->drift[i]);
    nearest->noise = (1 - part) * (1 - part) * nearest->noise + part * part * next.noise;
  }
  return kept;
}

MixtureSample::MixtureSample(const Mixture& mixture, std::vector<std::span<const double>> coordinates)
    : coordinates_(std::move(coordinates)), members_(mixture.size()) {
  constexpr double kNegligibleLog = -16;
  const std::size_t points = coordinates_[0].size();
  std::vector<std::vector<double>> terms;  // [component][point]: the log of its density over the plain one
  std::vector<double> largest(points, -HUGE_VAL);
  for (const auto& [share, drift, noise] : mixture) {
    const double squares = std::inner_product(drift.begin(), drift.end(), drift.begin(), 0.0);
    std::vector<double>& logs = terms.emplace_back(points, std::log(share) - 0.5 * squares);
    for (std::size_t i = 0; i < drift.size(); ++i) {
      const double slope = drift[i];
      if (slope == 0) continue;
      std::ranges::transform(logs, coordinates_[i], logs.begin(),
                             [slope](double sum, double x) { return sum + slope * x; });
    }
    std::ranges::transform(largest, logs, largest.begin(), [](double a, double b) { return a > b ? a : b; });
  }
  std::vector<double> totals(points);
  for (std::vector<double>& of_component : terms) {
    for (std::size_t point = 0; point < points; ++point) {
      const double below = of_component[point] - largest[point];
      totals[point] += of_component[point] = below < kNegligibleLog ? 0 : std::exp(below);
    }
  }
  for (std::size_t point = 0; point < points; ++point) weights_.push_back(wide_exp(-largest[point]) / totals[point]);
  for (std::size_t j = 0; j < terms.size(); ++j) {
    for (std::size_t point = 0; point < points; ++point) {
      if (terms[j][point] > kWeakestMembership * totals[point])
        members_[j].push_back({point, terms[j][point] / totals[point]});
    }
  }
}

Mixture MixtureSample::refit(const std::vector<long double>& raw_masses) const {
  const std::vector<double> masses = tempered(raw_masses);
  const double total = std::accumulate(masses.begin(), masses.end(), 0.0);
  Mixture fitted;
  for (const std::vector<Membership>& members : members_) {
    Component component{.drift = std::vector<double>(coordinates_.size())};
    double squares = 0;
    for (const auto& [point, strength] : members) {
      const double mass = strength * masses[point] / total;
      if (mass < kSmallestShare * kWeakestMembership) continue;
      component.share += mass;
      squares += mass * mass;
      for (std::size_t i = 0; i < coordinates_.size(); ++i) component.drift[i] += mass * coordinates_[i][point];
    }
    if (!(component.share > kSmallestShare)) continue;
    for (double& drift : component.drift) drift /= component.share;
    component.noise = static_cast<double>(coordinates_.size()) * squares / (component.share * component.share);
    fitted.push_back(std::move(component));
  }
  return fitted;
}

}  // namespace pathfold
