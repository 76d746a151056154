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
  const std::size_t count = mixture.size();
  std::vector<double> offsets;
  std::vector<double> drifts(coordinates_.size() * count);  // [dimension][component], for the loop below
  for (std::size_t j = 0; j < count; ++j) {
    double& offset = offsets.emplace_back(std::log(mixture[j].share));
    for (std::size_t i = 0; i < coordinates_.size(); ++i) {
      drifts[i * count + j] = mixture[j].drift[i];
      offset -= 0.5 * mixture[j].drift[i] * mixture[j].drift[i];
    }
  }
  std::vector<double> terms;
  for (std::size_t point = 0; point < coordinates_[0].size(); ++point) {
    terms = offsets;
    for (std::size_t i = 0; i < coordinates_.size(); ++i) {
      const double coordinate = coordinates_[i][point];
      for (std::size_t j = 0; j < count; ++j) terms[j] += drifts[i * count + j] * coordinate;
    }
    const double largest = std::ranges::max(terms);
    double total = 0;
    for (double& term : terms) total += term = term - largest < kNegligibleLog ? 0 : std::exp(term - largest);
    weights_.push_back(wide_exp(-largest) / total);
    for (std::size_t j = 0; j < terms.size(); ++j) {
      if (terms[j] > kWeakestMembership * total) members_[j].push_back({point, terms[j] / total});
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
