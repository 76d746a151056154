#include "core/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <limits>

namespace pathfold {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
constexpr double kRounding = 1e-5;  // of single precision, generously

Centring centring_for(double mean, double lowest, double highest, double magnitude, Precision precision) {
  if (!std::isfinite(mean + highest - lowest)) return {};  // the run itself will report it

  const double largest = std::max(-lowest, highest);
  const double size = largest > 0 ? std::max(largest, 0x1p-16 * magnitude) : magnitude;
  const int widest = precision == Precision::single ? 120 : 1000;
  Centring centring{lowest, std::ldexp(1.0, std::clamp(-std::ilogb(size > 0 ? size : 1.0), -widest, widest))};
  if (highest > lowest) {
    // A shift with few bits subtracts exactly from the values that repeat, such as 0, so their rounding cannot pile up.
    const double unit = std::ldexp(1.0, std::max(std::ilogb(highest - lowest) - 8, -1000));
    centring.shift = unit * std::round(mean / unit);
  }
  if (precision == Precision::single) centring.shift = static_cast<float>(centring.shift);
  return centring;
}

}  // namespace

double student_quantile_975(u64 degrees) {
  // Every output of a run asks for the same count.
  thread_local u64 known_degrees = 0;
  thread_local double known_quantile = kUnknown;
  if (degrees != known_degrees) {
    using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    known_quantile =
        quantile(boost::math::students_t_distribution<double, InDouble>(static_cast<double>(degrees)), 0.975);
    known_degrees = degrees;
  }
  return known_quantile;
}

Centring choose_centring(std::span<const double> sample, double magnitude, Precision precision) {
  const auto [lowest, highest] = std::ranges::minmax(sample);
  double mean = 0;
  for (const double value : sample) mean += value / static_cast<double>(sample.size());
  return centring_for(mean, lowest, highest, magnitude, precision);
}

Centring choose_centring(const Estimate& pilot, double magnitude, Precision precision) {
  return centring_for(pilot.mean, pilot.mean - 2 * pilot.std_dev, pilot.mean + 2 * pilot.std_dev, magnitude, precision);
}

bool is_summable(const Sums& sums, std::size_t output) {
  return sums.rejected(output, 1) == 0 && sums.rejected(output, 2) == 0;
}

Estimate estimate(const Sums& sums, std::size_t output, const Centring& centring, u64 paths) {
  const auto count = static_cast<long double>(paths);
  const auto raw = [&](int power) -> long double {
    return sums.rejected(output, power) == 0 ? sums.total(output, power) / count : kUnknown;
  };
  const long double m1 = raw(1);
  const long double m2 = raw(2);
  const long double m3 = raw(3);
  const auto mean = static_cast<double>(centring.shift + m1 / centring.scale);
  if (paths < 2) return {mean, kUnknown, kUnknown, kUnknown, kUnknown, kUnknown, kUnknown};

  // A constant that differs from its shift in the last bits leaves only the rounding of the chunk sums as a variance.
  const bool is_constant =
      m2 - m1 * m1 <= kRounding * m2 && std::abs(m1) <= kRounding * std::abs(centring.shift * centring.scale);
  const long double variance = is_constant ? 0 : std::max(m2 - m1 * m1, 0.0L);
  const long double third = m3 - m1 * (3 * m2 - 2 * m1 * m1);
  const long double fourth = raw(4) - m1 * (4 * m3 - m1 * (6 * m2 - 3 * m1 * m1));
  const auto std_dev = static_cast<double>(std::sqrt(variance * count / (count - 1)) / centring.scale);
  const double std_error = std_dev / std::sqrt(static_cast<double>(paths));
  const double margin = student_quantile_975(paths - 1) * std_error;
  const bool varies = variance > 0;
  return {.mean = mean,
          .std_error = std_error,
          .low = mean - margin,
          .high = mean + margin,
          .std_dev = std_dev,
          .skewness = varies ? static_cast<double>(third / (variance * std::sqrt(variance))) : kUnknown,
          .excess_kurtosis = varies ? static_cast<double>(fourth / (variance * variance) - 3) : kUnknown};
}

}  // namespace pathfold
