#include "scenarios/studies.hpp"

#include <fmt/core.h>

#include "core/stopwatch.hpp"
#include "engine/exercise_training.hpp"
#include "exec/host_threads.hpp"
#include "scenarios/distribution_run.hpp"
#include "scenarios/joint_plan.hpp"
#include "scenarios/requests.hpp"
#include "scenarios/scenario_plan.hpp"
#include "scenarios/scenario_run.hpp"

namespace pathfold {
namespace {

// Controls and shifts are fitted to one market, and change what a path's value means.
Job plain_job(Job job, u64 paths) {
  Simulation& settings = job.simulation;
  settings.variance = {.sampling = settings.variance.sampling, .shifting = Shifting::never};
  const u64 unit = settings.variance.sampling.unit();
  settings.paths = chunks_in(paths, unit) * unit;
  settings.greeks = {};
  settings.cash_flows = false;
  settings.sample_paths = 0;
  return job;
}

}  // namespace

std::string check_studies(const Job& job, int threads) {
  std::string text;
  if (job.scenarios) {
    const ScenarioPlan plan(plain_job(job, 0), threads);
    plan.check_markets();
    text += fmt::format("Scenarios: {}, up to {} at a time\n", job.scenarios->scenarios.size(), plan.wave_size());
  }
  if (job.distribution) {
    const JointPlan plan = plan_joint_paths(plain_job(job, 0), threads, nullptr);
    text += fmt::format("Distributions: {}, on joint paths of {} steps\n", plan.subjects.size(),
                        plan.rows.times.size() - 1);
  }
  return text;
}

std::optional<Results> price_and_study(const Job& job, const JobPlan& plan, Backend& backend, Communicator& ranks,
                                       const RunHooks& hooks) {
  // The parts of a run have only prices; their merge does the rest.
  if ((!job.scenarios && !job.distribution) || hooks.part.count > 1) return price_job(job, plan, backend, ranks, hooks);
  StudyKeeper keeper(hooks.checkpoints);
  RunHooks keeping = hooks;
  if (hooks.checkpoints != nullptr) keeping.checkpoints = &keeper;
  std::optional<Results> results = price_job(job, plan, backend, ranks, keeping);
  Results* const prices = results ? &*results : nullptr;
  keeper.set_prices(prices);

  Job refined = job;
  u64 paths = 0;
  ByteReader(ranks.broadcast(prices != nullptr ? pack(prices->paths, prices->checks.refinement) : ""))
      .read(paths, refined.simulation.step_scale.parts);
  Stopwatch clock;
  const char* study = "scenarios";
  const auto show = [&](u64 done, u64 all, u64 earlier) {
    if (hooks.on_progress && done > earlier) hooks.on_progress({done, all, clock.seconds(), {}, earlier, study});
  };
  const auto train = [&](std::size_t count, const std::function<Job(std::size_t)>& job_at) {
    return train_each(count, job_at, backend, ranks).policies;
  };
  const StudyContext context{backend, ranks, host_threads(backend, ranks), keeper, show, train};
  if (job.scenarios) run_scenarios(plain_job(refined, job.scenarios->paths.value_or(paths)), context, prices);
  clock = {};
  study = "distribution";
  if (job.distribution) run_distribution(plain_job(refined, job.distribution->paths.value_or(paths)), context, prices);
  keeper.finish(prices);
  return results;
}

}  // namespace pathfold
