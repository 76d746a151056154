#include "variance/stopping.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "random/sobol.hpp"

namespace pathfold {
namespace {

constexpr u64 kFirstLook = 4096;
constexpr double kLargestLeap = 8;
// The samples over the kurtosis is about the number of samples that carry the variance.
constexpr double kFewCarriers = 10;
constexpr double kCarriersToStop = 50;
constexpr double kHeavyKurtosis = 10;
// A price that has not varied yet may still do so.
constexpr double kPathsToTrustAConstant = 1 << 20;
// A spread this far below the mean is rounding.
constexpr double kNegligibleSpread = 1e-9;
constexpr double kNeverEnough = std::numeric_limits<double>::infinity();

// A fourth power too large to sum means a tail as heavy as can be.
double kurtosis_of(const Estimate& estimate) {
  if (!(estimate.std_dev > kNegligibleSpread * std::abs(estimate.mean))) return 1;
  return std::isnan(estimate.excess_kurtosis) ? kNeverEnough : std::max(estimate.excess_kurtosis + 3, 1.0);
}

}  // namespace

bool rests_on_few_samples(const Estimate& estimate, u64 samples) {
  return kurtosis_of(estimate) > std::max(kHeavyKurtosis, static_cast<double>(samples) / kFewCarriers);
}

double allowed_error(const Estimate& price, ErrorTarget target) {
  return std::max(target.absolute, target.relative * std::abs(price.mean));
}

StoppingRule::StoppingRule(const VarianceSettings& settings, u64 chunk_paths, std::span<const double> paths_needed,
                           u64 fewest_chunks)
    : settings_(settings),
      chunk_paths_(chunk_paths),
      fewest_paths_(std::max(static_cast<double>(fewest_chunks * chunk_paths),
                             paths_needed.empty() ? 0 : std::ranges::max(paths_needed))),
      next_look_(settings.target.is_set() ? std::max(kFirstLook, chunk_paths) : std::numeric_limits<u64>::max()),
      enough_paths_(kNeverEnough) {}

bool StoppingRule::look(std::span<const Estimate> prices) {
  const auto paths = static_cast<double>(next_look_);
  const u64 samples = next_look_ / settings_.sampling.paths_per_sample;
  const auto is_met = [&](const Estimate& price) {
    return price.std_error <= allowed_error(price, settings_.target) && !rests_on_few_samples(price, samples);
  };
  if (paths >= enough_paths_ && std::ranges::all_of(prices, is_met)) return true;

  enough_paths_ = fewest_paths_;
  for (const Estimate& price : prices) enough_paths_ = std::max(enough_paths_, paths_for(price));
  // Once the sequences start again, any number of whole ones is as even as a power of two.
  const u64 of_sequences = settings_.sampling.unit() << kSobolPointBits;
  if (settings_.sampling.is_sobol() && next_look_ < of_sequences) {
    // They are evenest at powers of two. At best the error falls as paths^-1.5; a leap stops a look short of that end.
    const double leap = std::clamp(std::cbrt(enough_paths_ / paths) / 2, 2.0, kLargestLeap);
    next_look_ *= std::bit_floor(static_cast<u64>(leap));
  } else {
    const double wanted = std::clamp(enough_paths_, paths * (1 + 1.0 / 64), paths * kLargestLeap);
    const u64 unit = settings_.sampling.is_sobol() ? of_sequences : chunk_paths_;
    next_look_ = unit * static_cast<u64>(std::ceil(wanted / static_cast<double>(unit)));
  }
  return false;
}

double StoppingRule::paths_for(const Estimate& price) const {
  if (price.std_error == 0) return kPathsToTrustAConstant;
  const auto paths = static_cast<double>(next_look_);
  const double kurtosis_in_paths = kurtosis_of(price) * settings_.sampling.paths_per_sample;
  // Two standard errors of the variance itself. Sobol points have their margin in converging faster than assumed.
  const double caution = settings_.sampling.is_sobol() ? 1 : 1 + 2 * std::sqrt(kurtosis_in_paths / paths);
  const double excess = price.std_error / allowed_error(price, settings_.target);
  return std::max(kCarriersToStop * kurtosis_in_paths, paths * caution * excess * excess);
}

}  // namespace pathfold
