#include "engine/rare_paths.hpp"

#include <algorithm>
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
