#include "book/book_doubts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "book/solo_job.hpp"
#include "engine/error_warnings.hpp"
#include "engine/rare_paths.hpp"
#include "variance/shifts.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kMostProbedScripts = 256;
// Of one path of each probed script together. A probe has about a thousand paths.
constexpr double kMostProbedOperations = 1e6;

bool is_script(const BookTrade& trade) { return trade.type == "script"; }

// The largest positions come first.
void probe_scripts(const Job& job, const BookPlan& plan, Results& results) {
  std::vector<std::size_t> scripts;
  for (std::size_t i = 0; i < plan.trades.size(); ++i) {
    if (is_script(plan.trades[i]) && plan.trades[i].is_random) scripts.push_back(i);
  }
  std::ranges::stable_sort(scripts, std::greater(), [&](std::size_t i) { return std::abs(plan.trades[i].quantity); });
  SoloJob solo(job);
  std::size_t probed = 0;
  for (double spent = 0; probed < std::min(scripts.size(), kMostProbedScripts) && spent < kMostProbedOperations;) {
    const std::size_t row = scripts[probed++];
    Job& alone = solo.of(row);
    alone.simulation.variance = {};
    alone.simulation.cash_flows = false;
    const Plan own = make_plan(alone);
    spent += cost_per_path(own.kernel);
    if (static_cast<double>(results.paths) < paths_for_tails(alone, own, 1)[0]) results.trades[row].doubtful = 1;
  }
  if (probed == scripts.size()) return;
  results.warnings.push_back(
      fmt::format("Only {} of the {} scripts, those with the largest quantities, were probed for rare large payments. "
                  "To probe another, price it in a job of its own.",
                  probed, scripts.size()));
}

}  // namespace

void judge_book_errors(const Job& job, const BookPlan& plan, Results& results) {
  if (!results.partial) probe_scripts(job, plan, results);
  // The run may lack the paths that would settle a price, each as large as those seen or as the spot. What a script or
  // an unpaid digital could pay has nothing to do with either.
  const auto stake = [&](std::size_t row) {
    const BookTrade& trade = plan.trades[row];
    const double error = results.trades[row].price.std_error;
    if (is_script(trade) || (trade.type == "digital" && error == 0)) return std::numeric_limits<double>::infinity();
    return kCarryingPathsNeeded * std::max(trade.magnitude / static_cast<double>(results.paths), error);
  };
  judge_errors(results, job.simulation.variance, stake);
}

}  // namespace pathfold
