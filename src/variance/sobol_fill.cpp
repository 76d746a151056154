#include "variance/sobol_fill.hpp"

#include <cmath>
#include <numeric>

#include "variance/sampling.hpp"

namespace pathfold {
namespace {

// With fewer, the coarse levels of the bridge make half of the draws anyway.
constexpr int kFewestStepsToFill = 33;
constexpr double kDearestFillPilot = 1e5;  // operations of a path
constexpr std::size_t kNetPoints = 256;
constexpr PathRange kNetPaths{32768, 32768 + 64 * kNetPoints};
constexpr PathRange kRefilledPaths{kNetPaths.first, kNetPaths.first + 4096};
// A smoother payoff's error falls so fast that the fill comes to matter in a long run.
constexpr double kMostGainOfARoughPayoff = 32;
// Of the variance that the nets leave.
constexpr double kMostShareOfFill = 1.0 / 3;

// The variance of the means of blocks, times their size.
double variance_by_blocks(std::span<const double> values, std::size_t block) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double variance = 0;
  for (; !values.empty(); values = values.subspan(block)) {
    const double sum = std::accumulate(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(block), 0.0);
    variance += std::pow(sum - mean * static_cast<double>(block), 2) / count;
  }
  return variance;
}

// The two have the same coarse paths, and independent fills.
double variance_of_fill(std::span<const double> values, std::span<const double> refilled) {
  double variance = 0;
  for (std::size_t i = 0; i < refilled.size(); ++i) variance += std::pow(values[i] - refilled[i], 2);
  return variance / static_cast<double>(2 * refilled.size());
}

}  // namespace

bool prefers_plain_fill(const Subject& subject, Sampling sampling, u64 seed, int threads) {
  if (!sampling.is_sobol() || subject.program.steps < kFewestStepsToFill) return false;
  Rewriter rewriter(subject.program);
  rewriter.drop_outputs();
  for (const Value& price : prices_in(rewriter, rewriter.copy(), subject)) rewriter.builder().output(price);
  const Program prices = std::move(rewriter).finish();
  if (cost_per_path(lower(prices)) > kDearestFillPilot) return false;
  const auto kernel_with = [&](bool has_plain_fill) {
    sampling.has_plain_fill = has_plain_fill;
    return lower(with_sampling(prices, sampling, subject.times, Precision::double_));
  };

  const PilotSample nets(kernel_with(false), seed, kNetPaths, threads);
  const PilotSample refilled(kernel_with(true), seed, kRefilledPaths, threads);
  for (std::size_t trade = 0; trade < subject.trades.size(); ++trade) {
    const double left = variance_by_blocks(nets[trade], kNetPoints);
    const double of_fill = variance_of_fill(nets[trade], refilled[trade]);
    const bool is_rough = variance_by_blocks(nets[trade], 1) < kMostGainOfARoughPayoff * left;
    if (of_fill != 0 && !(is_rough && of_fill < kMostShareOfFill * left)) return false;
  }
  return true;
}

}  // namespace pathfold
