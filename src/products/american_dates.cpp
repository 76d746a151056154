#include "products/american_dates.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "market/clock.hpp"

namespace pathfold {
namespace {

constexpr double kJustBefore = 1e-6;  // half a minute
constexpr double kShortestGap = 0x1p-18;

// A power of two, so that trades of any maturity share their dates.
double regular_gap(double length) {
  const double fewest_dates = std::clamp(48 * std::sqrt(length), 32.0, 256.0);
  return std::ldexp(1.0, std::ilogb(length / fewest_dates));
}

// Shorter at both ends. Where the drift is large beside the volatility, all exercise happens close to today; far out of
// the money, close to maturity.
double gap_at(double time, double maturity, double regular) {
  const double gone = time / regular;
  const double left = (maturity - time) / regular;
  const double parts = gone < 1 ? 8 : gone < 4 || left <= 2 ? 4 : gone < 16 || left <= 8 ? 2 : 1;
  return std::max(regular / parts, kShortestGap);
}

// The moments at which a continuous holder may exercise with a chance above zero, so that no exercise there is late.
std::set<double> exact_moments(double from, double maturity, std::span<const double> dividends) {
  std::set<double> moments{from, maturity};
  const auto add = [&](double time) {
    const auto next = moments.lower_bound(time - 4 * kSameTime);
    if (time > from && time<maturity&& * next> time + 4 * kSameTime) moments.insert(time);
  };
  for (const double dividend : dividends) {
    if (dividend > maturity + kSameTime) continue;
    add(dividend - kJustBefore);
    add(dividend);
  }
  return moments;
}

}  // namespace

AmericanDates american_dates(double from, double maturity, std::span<const double> dividends, int sparseness) {
  const double regular = regular_gap(maturity - from);
  AmericanDates dates;
  std::vector<std::size_t> regular_ones;
  double previous = from;
  for (const double moment : exact_moments(from, maturity, dividends)) {
    for (double time = previous; time < moment;) {
      const double gap = sparseness * gap_at(time, maturity, regular);
      time = (std::floor(time / gap) + 1) * gap;
      if (time < previous + gap / 2 || time > moment - gap / 2) continue;
      regular_ones.push_back(dates.times.size());
      dates.times.push_back(time);
    }
    if (moment > 0 && moment < maturity) dates.times.push_back(moment);
    previous = moment;
  }

  dates.weights.resize(dates.times.size());
  for (const std::size_t i : regular_ones) {
    if (i + 1 == dates.times.size()) continue;
    const double before = dates.times[i] - (i > 0 ? dates.times[i - 1] : 0);
    dates.weights[i] = before / (4 * (dates.times[i + 1] - dates.times[i]));
  }
  return dates;
}

}  // namespace pathfold
