#include "variance/sobol_fill.hpp"

#include <cmath>
#include <numeric>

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
// What a wide fill may add to that. It saves a fifth to a third of the time.
constexpr double kMostShareOfWidening = 1.0 / 6;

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

void choose_fill(const Subject& subject, Sampling sampling, u64 seed, int threads, Tuning& tuning) {
  if (!sampling.is_sobol() || subject.program.steps < kFewestStepsToFill) return;
  Rewriter rewriter(subject.program);
  rewriter.drop_outputs();
  for (const Value& price : prices_in(rewriter, rewriter.copy(), subject)) rewriter.builder().output(price);
  const Program prices = std::move(rewriter).finish();
  if (cost_per_path(lower(prices)) > kDearestFillPilot) return;
  const auto sample_with = [&](BridgeFill fill, PathRange paths) {
    return PilotSample(lower(with_sampling(prices, sampling, subject.times, Precision::double_, true, fill)), seed,
                       paths, threads);
  };

  const PilotSample nets = sample_with(BridgeFill::sobol, kNetPaths);
  const PilotSample refilled = sample_with(BridgeFill::plain, kRefilledPaths);
  std::vector<double> most_of_wide_fill;
  for (std::size_t trade = 0; trade < subject.trades.size(); ++trade) {
    const double left = variance_by_blocks(nets[trade], kNetPoints);
    const double of_fill = variance_of_fill(nets[trade], refilled[trade]);
    const bool is_rough = variance_by_blocks(nets[trade], 1) < kMostGainOfARoughPayoff * left;
    if (of_fill != 0 && !(is_rough && of_fill < kMostShareOfFill * left)) return;
    most_of_wide_fill.push_back(of_fill + (is_rough ? kMostShareOfWidening * left : 0));
  }
  tuning.plain_fill = {1};

  const PilotSample widened = sample_with(BridgeFill::wide, kRefilledPaths);
  for (std::size_t trade = 0; trade < subject.trades.size(); ++trade) {
    if (!(variance_of_fill(nets[trade], widened[trade]) <= most_of_wide_fill[trade])) return;
  }
  tuning.wide_fill = {1};
}

BridgeFill fill_of(const Tuning& tuning) {
  return tuning.plain_fill.empty()  ? BridgeFill::sobol
         : tuning.wide_fill.empty() ? BridgeFill::plain
                                    : BridgeFill::wide;
}

}  // namespace pathfold
