#include "accuracy/measured_run.hpp"

#include "accuracy/multilevel.hpp"
#include "accuracy/step_bias.hpp"
#include "accuracy/verdict.hpp"
#include "core/stopwatch.hpp"
#include "engine/exercise_run.hpp"
#include "engine/rare_paths.hpp"
#include "engine/variance_plan.hpp"

namespace pathfold {
namespace {

void measure_rounding(Results& results, const Job& job, const Plan& plan, double run_paths, const Machine& machine) {
  if (job.simulation.precision != Precision::single || results.paths == 0) return;
  const Stopwatch measuring;
  const std::optional<Plan> tuned = tuned_plan(job, plan, results.accumulators.tuning);
  add_rounding(results, job, study_rounding(job, tuned ? *tuned : plan, run_paths, machine));
  results.checks.seconds += measuring.seconds();
}

// The rungs have plain paths. If those were too few to reach the tails that carry a price, they say nothing of its
// bias.
void drop_unseen_biases(BiasStudy& study, const Results& results, const Job& job, const Plan& plan, int threads) {
  std::vector<double> needed;
  for (const LevelEntry& rung : study.levels) {
    if (!rests_on_rare_paths(results.accumulators.tuning, rung.trade)) continue;
    if (needed.empty()) needed = paths_for_tails(job, plan, threads);
    if (static_cast<double>(rung.paths) < needed[rung.trade]) study.biases[rung.trade].reset();
  }
}

// Rounding grows with the steps, so it is measured on the finest grid.
Results finish_multilevel(MultilevelRun run, const Job& job, const Machine& machine) {
  add_biases(run.results, job, run.biases);
  measure_rounding(run.results, job, run.finest, run.operations / cost_per_path(run.finest.kernel), machine);
  return std::move(run.results);
}

}  // namespace

void check_multilevel(const Job& job, bool is_book) {
  if (!job.simulation.multilevel.value_or(false)) return;
  if (!job.simulation.variance.target.is_set()) {
    throw InputError(job.simulation.place, "multilevel = true needs target_error, from which it chooses the paths");
  }
  const std::string obstacle = is_book ? "a book, or as many trades" : obstacle_to_multilevel(job);
  if (obstacle.empty()) return;
  throw InputError(job.simulation.place,
                   "multilevel = true does not work with " + obstacle + "; expected a job without one of the two");
}

std::optional<Results> simulate_and_measure(const Job& job, const Plan& plan, Backend& backend, Communicator& ranks,
                                            const RunHooks& hooks) {
  if (needs_training(job)) return train_and_simulate(job, backend, ranks, hooks, simulate_and_measure);
  const Stopwatch studying;
  const Machine machine(backend, ranks);
  if (std::optional<MultilevelRun> run = try_multilevel(job, plan, machine, hooks)) {
    return ranks.is_root() ? std::optional(finish_multilevel(std::move(*run), job, machine)) : std::nullopt;
  }
  BiasStudy study = study_bias(plan.without_greeks ? job_without_greeks(job) : job, plan.for_prices(), machine);
  const double seconds = plan.exact ? 0 : studying.seconds();
  Job refined = job;
  refined.simulation.step_scale.parts = study.parts;
  if (study.plan && plan.without_greeks) study.plan = make_plan(refined);
  const Plan& chosen = study.plan ? *study.plan : plan;
  std::optional<Results> results = simulate(refined, chosen, backend, ranks, hooks);
  if (!results) return results;

  drop_unseen_biases(study, *results, job, plan, machine.cpu().device().threads);
  results->checks.refinement = study.parts;
  results->checks.seconds = seconds;
  results->checks.levels = std::move(study.levels);
  if (job.simulation.multilevel.value_or(false) && !plan.exact) {
    results->warnings.emplace_back(
        "The run used one grid despite multilevel = true: the model breaks down on coarser grids, or finer ones are "
        "too large.");
  }
  add_biases(*results, job, study.biases);
  measure_rounding(*results, job, chosen.for_prices(), static_cast<double>(results->paths), machine);
  return results;
}

}  // namespace pathfold
