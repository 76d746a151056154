#include "scenarios/binning.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <utility>

#include "exec/bin_layout.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kMostMasses = 48;
constexpr std::ptrdiff_t kFewestRepeats = 16;
constexpr int kNearTailEdges = 96;
constexpr int kFarTailEdges = 64;
constexpr double kNearEdgesPerDoubling = 12;
// The sample's last values, whose spread sets the scale of a tail.
constexpr std::size_t kTailValues = 32;
constexpr double kShareNotShown = 0.001;  // on each side

// The values from `low` up to, but not including, `high`.
struct MassBin {
  double low = 0;
  double high = 0;
};

// Never subnormal, which a processor may count as zero.
double just_above(double value) { return std::max(std::nextafter(value, HUGE_VAL), value + 1e-300); }

std::span<const double> within(std::span<const double> sorted, double centre, double reach) {
  return {std::ranges::lower_bound(sorted, centre - reach), std::ranges::upper_bound(sorted, centre + reach)};
}

const MassBin* mass_holding(std::span<const MassBin> masses, double value) {
  const auto found = std::ranges::find_if(masses, [&](MassBin mass) { return mass.low <= value && value < mass.high; });
  return found == masses.end() ? nullptr : &*found;
}

// The cap of a call spread is a difference of two rounded payoffs, so one mass may come as several close values.
std::vector<MassBin> find_masses(std::span<const double> sorted, double magnitude, Precision precision) {
  const auto rounding_at = [&](double value) {
    return (precision == Precision::single ? 0x1p-20 : 0x1p-42) * (std::abs(value) + magnitude);
  };
  std::vector<std::pair<std::ptrdiff_t, double>> clusters;  // each with its size and its median
  for (auto run = sorted.begin(); run != sorted.end();) {
    const auto end =
        std::find_if(run, sorted.end(), [top = *run + rounding_at(*run)](double value) { return value > top; });
    if (end - run >= kFewestRepeats) clusters.emplace_back(end - run, run[(end - run) / 2] + 0.0);
    run = end;
  }
  std::ranges::sort(clusters, std::greater());
  std::vector<MassBin> masses;
  for (const auto& [size, value] : clusters) {
    const double rounding = rounding_at(value);
    const std::ptrdiff_t count = std::ssize(within(sorted, value, 0));
    const std::span<const double> near = within(sorted, value, rounding);
    const std::ptrdiff_t around = std::ssize(within(sorted, value, 5 * rounding)) - std::ssize(near);
    // A narrow density has clusters too, but as many values beside them.
    if (std::ssize(near) < 4 * around) continue;
    const bool is_blurred = std::ssize(near) - count > std::min(count, kFewestRepeats + around);
    const MassBin mass = is_blurred ? MassBin{value - rounding, value + rounding} : MassBin{value, just_above(value)};
    const auto overlaps = [&](MassBin other) { return other.low < mass.high && mass.low < other.high; };
    if (masses.size() < kMostMasses && std::ranges::none_of(masses, overlaps)) masses.push_back(mass);
  }
  return masses;
}

double sample_quantile(std::span<const double> sorted, double level) {
  const auto last = static_cast<double>(sorted.size() - 1);
  const double rank = std::clamp(level * (last + 1) - 0.5, 0.0, last);
  return std::lerp(sorted[static_cast<std::size_t>(rank)], sorted[static_cast<std::size_t>(std::ceil(rank))],
                   rank - std::floor(rank));
}

// Multiples of a width that has two digits.
std::vector<double> even_edges(std::span<const double> sorted, int bins, double magnitude) {
  const double low = sample_quantile(sorted, kShareNotShown);
  const double spread = sample_quantile(sorted, 1 - kShareNotShown) - low;
  const double wanted = (spread > 1e-12 * (std::abs(low) + magnitude) ? spread : std::max(std::abs(low), magnitude)) /
                        (bins - 1) * (1 + 1e-6);
  const double exponent = std::floor(std::log10(wanted)) - 1;
  const double power = std::pow(10.0, std::abs(exponent));
  const auto scaled = [&](double digits) { return exponent < 0 ? digits / power : digits * power; };
  const double digits = std::ceil(wanted / scaled(1));
  const double first = std::floor(low / scaled(digits));
  std::vector<double> edges;
  for (int i = 0; i <= bins; ++i) edges.push_back(scaled((first + i) * digits));
  return edges;
}

// They reach 2^150 times `scale`, which is negative for the lower tail.
void add_tail_edges(std::vector<double>& edges, double end, double scale) {
  double doublings = 0;
  for (int i = 1 - kNearTailEdges; i <= kFarTailEdges; ++i) {
    doublings += i <= 0 ? 1 / kNearEdgesPerDoubling : (3 + i) / 16.0;
    edges.push_back(end + scale * (std::exp2(doublings) - 1));
  }
}

}  // namespace

Binning choose_binning(std::vector<double> sample, int shown_bins, double magnitude, Precision precision) {
  std::erase_if(sample, [](double value) { return !std::isfinite(value); });
  if (sample.empty()) sample.push_back(0);
  std::ranges::sort(sample);
  const std::vector<MassBin> masses = find_masses(sample, magnitude, precision);
  Binning binning{.shown_edges = even_edges(sample, shown_bins, magnitude)};
  std::vector<double>& edges = binning.edges = binning.shown_edges;

  const double spread = sample.back() - sample.front();
  const auto tail_scale = [&](double last_spread) {
    return last_spread > 1e-4 * spread ? last_spread : (spread > 1e-4 * magnitude ? spread : magnitude) / 64;
  };
  const std::size_t inward = std::min(kTailValues, sample.size() - 1);
  add_tail_edges(edges, sample.front(), -tail_scale(sample[inward] - sample.front()));
  add_tail_edges(edges, sample.back(), tail_scale(sample.back() - sample[sample.size() - 1 - inward]));

  const std::size_t core = kFineEdges - edges.size() - 2 * masses.size();
  const double widest_odds = std::log(2.0 * static_cast<double>(sample.size()));
  for (std::size_t i = 0; i < core; ++i) {
    const double log_odds = widest_odds * (2 * static_cast<double>(i) / static_cast<double>(core - 1) - 1);
    edges.push_back(sample_quantile(sample, 1 / (1 + std::exp(-log_odds))));
  }
  std::erase_if(edges, [&](double edge) { return mass_holding(masses, edge) != nullptr; });
  for (const auto& [low, high] : masses) edges.insert(edges.end(), {low, high});
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  edges.resize(kFineEdges, edges.back());

  const auto bin_from = [&](double edge) {
    const MassBin* mass = mass_holding(masses, edge);
    return static_cast<int>(std::ranges::lower_bound(edges, mass != nullptr ? mass->low : edge) - edges.begin());
  };
  for (const MassBin& mass : masses) binning.mass_bins.push_back(bin_from(mass.low));
  std::ranges::sort(binning.mass_bins);
  for (const double edge : binning.shown_edges) binning.shown_starts.push_back(bin_from(edge));
  return binning;
}

}  // namespace pathfold
