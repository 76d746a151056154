#include "accuracy/measured_run.hpp"

#include "accuracy/multilevel.hpp"
#include "accuracy/step_bias.hpp"
#include "accuracy/verdict.hpp"
#include "core/stopwatch.hpp"
#include "engine/exercise_run.hpp"
#include "engine/lattice_trades.hpp"
#include "engine/variance_plan.hpp"

namespace pathfold {
namespace {

void measure_rounding(Results& results, const Job& job, const Plan& plan, double run_paths, const Machine& machine) {
  if (job.simulation.precision != Precision::single || results.paths == 0) return;
  const Stopwatch measuring;
  const std::optional<Plan> tuned = tuned_plan(job, plan, results.accumulators.tuning);
  std::vector<bool> is_simulated;
  for (const Trade& trade : job.trades) is_simulated.push_back(!trade.lattice);
  add_rounding(results, is_simulated, study_rounding(job, tuned ? *tuned : plan, run_paths, machine));
  results.checks.seconds += measuring.seconds();
}

// Else the pilots will change it.
bool has_final_kernel(const Job& job) {
  const VarianceSettings& variance = job.simulation.variance;
  return !variance.control_variate && variance.shifting != Shifting::always && !is_lattice_only(job);
}

// On a GPU with an empty cache, the run's kernels then compile beside those of its checks.
void compile_ahead(const Job& job, const Plan& plan, const Machine& machine) {
  const Precision precision = job.simulation.precision;
  if (!has_final_kernel(job)) return;
  if (!plan.exact) machine.backend().compile_ahead(plan.kernel, precision, false);
  if (precision == Precision::single && machine.ranks().is_root())
    machine.backend().compile_ahead(plan.for_prices().kernel, precision, true);
}

// Returns the seconds that took. The run would wait as long without any check.
double wait_for_own_kernel(const Job& job, const Plan& plan, Backend& backend) {
  if (!has_final_kernel(job) || backend.device().backend == "cpu") return 0;
  const Stopwatch waiting;
  backend.load(plan.kernel, job.simulation.precision);
  return waiting.seconds();
}

// Rounding grows with the steps, so it is measured on the finest grid.
Results finish_multilevel(MultilevelRun run, const Job& job, const Machine& machine) {
  add_biases(run.results, job.simulation, biased_trades(job), run.biases);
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
  compile_ahead(job, plan, machine);
  if (std::optional<MultilevelRun> run = try_multilevel(job, plan, machine, hooks)) {
    return ranks.is_root() ? std::optional(finish_multilevel(std::move(*run), job, machine)) : std::nullopt;
  }
  std::optional<Plan> finer;
  std::optional<BiasStudy> study;
  if (auto question =
          question_of(plan.without_greeks ? job_without_greeks(job) : job, plan.for_prices(), machine, finer))
    study.emplace(*std::move(question), machine);
  double compile_seconds = study ? wait_for_own_kernel(job, plan, backend) : 0;
  const int parts = study ? study->choose_grid() : 1;
  if (study) compile_seconds += study->compile_seconds();
  const double seconds = plan.exact ? 0 : studying.seconds() - compile_seconds;
  const Job refined = refined_job(job, parts);
  if (finer && plan.without_greeks) finer = make_plan(refined);
  const Plan& chosen = finer ? *finer : plan;
  std::optional<Results> results = simulate(refined, chosen, backend, ranks, hooks);
  const Stopwatch finishing;
  if (study) study->finish(final_std_errors(results));
  if (!results) return results;

  results->checks.refinement = parts;
  results->ranks[0].compile_seconds += compile_seconds;
  std::vector<std::optional<Offset>> biases;
  if (study) {
    results->checks.seconds = seconds + finishing.seconds();
    results->checks.levels = study->levels();
    for (const std::optional<BiasFit>& fit : study->fits())
      biases.push_back(fit ? std::optional(fit->bias) : std::nullopt);
  }
  if (job.simulation.multilevel.value_or(false) && !plan.exact) {
    results->warnings.emplace_back(
        "The run used one grid despite multilevel = true: the model breaks down on coarser grids, or finer ones are "
        "too large.");
  }
  add_biases(*results, job.simulation, biased_trades(job), biases);
  measure_rounding(*results, job, chosen.for_prices(), static_cast<double>(results->paths), machine);
  return results;
}

}  // namespace pathfold
