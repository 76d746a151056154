#include "engine/rare_paths.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "variance/shifts.hpp"

namespace pathfold {

double paths_for_jumps(const Job& job, const Trade& trade) {
  if (!is_live(trade.contract)) return 0;
  double horizon = 0;
  for (const Event& event : trade.contract.events) {
    if (!event.times.empty()) horizon = std::max(horizon, event.times.back());
  }
  double needed = 0;
  for (const int asset : trade.contract.assets) {
    const double jumps = job.assets[asset].model->jump_intensity() * horizon;
    if (jumps > 0) needed = std::max(needed, std::min(kCarryingPathsNeeded / jumps, 1e300));
  }
  return needed;
}

// The pilot may have missed the jumps that pay, and the sums must then still have room for a payment of plain size.
double shifted_magnitude(const Job& job, const Tuning& tuning, std::size_t index, double plain_magnitude) {
  constexpr double kLeastWithJumps = 0x1p-38;
  const bool has_jumps = paths_for_jumps(job, job.trades[tuning.shifted_trades[index]]) > 0;
  return std::max(std::abs(tuning.shifted_levels[index]) + tuning.shifted_sizes[index],
                  has_jumps ? kLeastWithJumps * plain_magnitude : 0);
}

void allow_for_jumps(const Job& job, Tuning& tuning) {
  // Below this, neither those sums nor the table of a step's jumps can settle a price.
  constexpr double kLeastResolved = 0x1p-74;
  for (std::size_t i = 0; i < job.trades.size(); ++i) {
    double needed = paths_for_jumps(job, job.trades[i]);
    if (needed == 0) continue;
    const auto shifted = std::ranges::find(tuning.shifted_trades, static_cast<int>(i));
    if (shifted != tuning.shifted_trades.end() && tuning.shifted_sizes[shifted - tuning.shifted_trades.begin()] <
                                                      kLeastResolved * magnitude_of(job, job.trades[i]))
      needed = 1e300;
    tuning.paths_needed.resize(job.trades.size());
    tuning.paths_needed[i] = std::max(tuning.paths_needed[i], needed);
  }
}

bool rests_on_rare_paths(const Tuning& tuning, std::size_t trade) {
  constexpr double kFewPaths = 4096;
  return std::ranges::count(tuning.shifted_trades, static_cast<int>(trade)) > 0 ||
         (trade < tuning.paths_needed.size() && tuning.paths_needed[trade] > kFewPaths);
}

void doubt_cancelled_pairs(Results& results, const Job& job, const Plan& plan) {
  constexpr u64 kSinglePaths = 256;
  if (!job.simulation.variance.sampling.is_antithetic()) return;
  std::optional<PilotSample> singles;
  for (std::size_t i = 0; i < results.trades.size(); ++i) {
    const bool has_controls = std::ranges::count(results.accumulators.tuning.control_trades, static_cast<int>(i)) > 0;
    if (results.trades[i].price.std_dev != 0 || has_controls || plan.subject->trades[i].last_step < 0) continue;
    if (!singles) singles.emplace(lower(plan.subject->program), job.simulation.seed, PathRange{0, kSinglePaths}, 1);
    // A constant has one value, and a payoff that is linear in the draws, which does cancel, repeats none.
    const std::span<const double> values = (*singles)[plan.trades[i].price];
    const std::size_t distinct = std::set<double>(values.begin(), values.end()).size();
    if (distinct > 1 && distinct < kSinglePaths / 2) results.trades[i].doubtful = 1;
  }
}

}  // namespace pathfold
