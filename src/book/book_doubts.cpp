#include "book/book_doubts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "book/row_tuning.hpp"
#include "engine/error_warnings.hpp"
#include "variance/shifts.hpp"

namespace pathfold {
namespace {

// For a row that the probes did not find rare. If a steady drift is all that it takes to pay, and so many paths have
// not moved it, then neither did the probes.
bool is_out_of_reach(const TradeResult& trade, u64 paths) {
  const bool pays_far_out = trade.type == "vanilla" || trade.type == "asian" || trade.type == "lookback" ||
                            (trade.type == "digital" && trade.price.mean == 0);
  return pays_far_out && trade.price.std_dev == 0 && static_cast<double>(paths) >= kCarryingPathsNeeded * kRare;
}

}  // namespace

void doubt_tuned_rows(const Job& job, const BookPlan& plan, const RowTunings& tunings, Results& results) {
  const VarianceSettings& settings = job.simulation.variance;
  for (const auto& [row, tuning] : tunings) {
    const double needed = paths_needed_by(tuning);
    int& doubtful = results.trades[row].doubtful;
    if (static_cast<double>(results.paths) < needed) doubtful = 1;
    if (needed > 0 || tuning.changes_kernel()) continue;
    // A scan has then found the same price wherever the draw may fall.
    if (is_scanned(plan.trades[row], settings) || is_out_of_reach(results.trades[row], results.paths)) doubtful = 0;
  }

  std::size_t scripts = 0;
  std::size_t probed = 0;
  for (std::size_t row = 0; row < plan.trades.size(); ++row) {
    if (!plan.trades[row].is_random || !may_hide_payments(plan.trades[row])) continue;
    ++scripts;
    probed += tunings.count(row);
  }
  if (probed == scripts) return;
  results.warnings.push_back(
      fmt::format("Only {} of the {} scripts, those with the largest positions, were probed for rare large payments. "
                  "To probe all, set `importance_sampling = true`.",
                  probed, scripts));
}

void judge_book_errors(const Job& job, const BookPlan& plan, Results& results, const RowTunings& tunings) {
  // The run may lack the paths that would settle a price, each as large as those seen or as the spot. What a script or
  // an unpaid digital could pay has nothing to do with either.
  const auto stake = [&](std::size_t row) {
    const BookTrade& trade = plan.trades[row];
    const double error = results.trades[row].price.std_error;
    if (may_hide_payments(trade) || (trade.type == "digital" && error == 0))
      return std::numeric_limits<double>::infinity();
    return kCarryingPathsNeeded * std::max(trade.magnitude / static_cast<double>(results.paths), error);
  };
  const auto needed = [&](std::size_t row) {
    const auto found = tunings.find(row);
    return found != tunings.end() ? std::optional(paths_needed_by(found->second)) : std::nullopt;
  };
  const RowDoubts doubts{stake, needed};
  judge_errors(results, job.simulation.variance, &doubts);
}

}  // namespace pathfold
