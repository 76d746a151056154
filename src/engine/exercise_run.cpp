#include "engine/exercise_run.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/stopwatch.hpp"
#include "engine/exercise_dual.hpp"
#include "engine/exercise_setup.hpp"
#include "engine/exercise_training.hpp"

namespace pathfold {
namespace {

// The price and the gap come from different paths, so their errors are independent.
Estimate bound_from(const Estimate& price, const Estimate& gap, Party party) {
  constexpr double kNoFigure = std::numeric_limits<double>::quiet_NaN();
  const double mean = price.mean + (party == Party::holder ? gap.mean : -gap.mean);
  const double reach = std::hypot(price.high - price.mean, gap.high - gap.mean);
  return {mean,     std::hypot(price.std_error, gap.std_error), mean - reach, mean + reach, kNoFigure, kNoFigure,
          kNoFigure};
}

}  // namespace

bool needs_training(const Job& job) {
  return std::ranges::any_of(job.trades, [](const Trade& trade) { return trade.contract.exercise.need_training(); });
}

void check_exercise(const Job& job) {
  for (const Trade& trade : job.trades) {
    if (!trade.contract.exercise.need_training()) continue;
    const Job one = job_of_one(job, trade);
    check_training(one);
    if (trade.contract.exercise.dual) check_dual(one);
  }
}

void add_dual_bound(const Job& job, Backend& backend, Communicator& ranks, TradeResult* result) {
  const ExerciseRights& rights = job.trades.at(0).contract.exercise;
  if (!rights.dual) return;
  const Estimate gap = duality_gap(job, backend, ranks);
  if (result == nullptr) return;
  const Party party = rights.parties[0];
  result->outputs.push_back(
      {party == Party::holder ? "upper_bound" : "lower_bound", bound_from(result->price, gap, party)});
  result->outputs.push_back({"duality_gap", gap});
}

std::optional<Results> train_and_simulate(const Job& job, Backend& backend, Communicator& ranks, const RunHooks& hooks,
                                          decltype(simulate)* price) {
  std::vector<std::size_t> untrained;
  for (std::size_t i = 0; i < job.trades.size(); ++i) {
    if (job.trades[i].contract.exercise.need_training()) untrained.push_back(i);
  }
  Training training = train_each(
      untrained.size(), [&](std::size_t i) { return job_of_one(job, job.trades[untrained[i]]); }, backend, ranks);
  Job trained = job;
  for (std::size_t i = 0; i < untrained.size(); ++i)
    trained.trades[untrained[i]].contract.exercise.policy = std::move(training.policies[i]);

  std::optional<Results> results = price(trained, make_plan(trained), backend, ranks, hooks);
  double bounding_seconds = 0;
  for (const std::size_t i : untrained) {
    const Job one = job_of_one(job, trained.trades[i]);
    const Stopwatch bounding;
    add_dual_bound(one, backend, ranks, results ? &results->trades[i] : nullptr);
    bounding_seconds += bounding.seconds();
    if (results) results->trades[i].exercise_rule = rule_entries(one);
  }
  if (!results) return results;
  results->simulate_seconds += training.simulate_seconds + bounding_seconds;
  results->ranks[0].compile_seconds += training.compile_seconds;
  return results;
}

}  // namespace pathfold
