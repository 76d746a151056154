#include "accuracy/job_variants.hpp"

#include <algorithm>

#include "engine/time_grid.hpp"

namespace pathfold {

Job plain_job(const Job& job) {
  Job plain = job;
  plain.simulation.variance = {};
  plain.simulation.cash_flows = false;
  plain.simulation.sample_paths = 0;
  for (Trade& trade : plain.trades) trade.lattice.reset();
  return plain;
}

std::vector<bool> biased_trades(const Job& job) {
  Job alone = job;
  std::vector<bool> is_biased;
  for (const Trade& trade : job.trades) {
    alone.trades = {trade};
    is_biased.push_back(!is_exact(alone));
  }
  return is_biased;
}

std::optional<Plan> plan_within_limits(const Job& job) {
  try {
    return make_plan(job);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Job refined_job(Job job, int parts) {
  job.simulation.step_scale.parts = parts;
  return job;
}

int fewest_lawful_steps(Job job) {
  constexpr int kFewest = 4;
  job.simulation.steps_per_year.reset();
  job.simulation.step_scale.thinning = kLawfulThinning;
  try {
    return std::max(make_time_grid(job).steps(), kFewest);
  } catch (const InputError&) {
    return kMaxSteps;
  }
}

}  // namespace pathfold
