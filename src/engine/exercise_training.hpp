// Trains the exercise policy of each trade by least squares on paths of its own (Longstaff and Schwartz).
#pragma once

#include <functional>
#include <vector>

#include "engine/job.hpp"
#include "engine/results.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

struct Training {
  std::vector<ExercisePolicy> policies;  // for the contracts' `exercise.policy`
  double compile_seconds = 0;
  double simulate_seconds = 0;
};

using JobAt = std::function<Job(std::size_t)>;

// The policies of `count` jobs, each from job_of_one. Every rank calls it and gets them all. Their bits depend on
// neither the other jobs, nor the number of ranks or threads, nor a job's `paths`. All ranks throw RunError if a path's
// value is not finite.
Training train_each(std::size_t count, const JobAt& job_at, Backend& backend, Communicator& ranks);

// The job's market and settings with only this trade.
Job job_of_one(const Job& job, const Trade& trade);

// The numbers of the policy of the job's only trade, by name.
std::vector<RuleEntry> rule_entries(const Job& job);

}  // namespace pathfold
