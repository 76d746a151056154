// Trains the exercise policy of one trade by least squares on paths of its own (Longstaff and Schwartz).
#pragma once

#include <vector>

#include "engine/job.hpp"
#include "engine/results.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

struct Training {
  ExercisePolicy policy;  // for the contract's `exercise.policy`
  u64 paths = 0;
  double compile_seconds = 0;
  double simulate_seconds = 0;
};

// Throws the InputError that train_exercise would, and needs no back end.
void check_training(const Job& job);

// `job` has one trade. Every rank calls it and gets the same policy, whose bits do not depend on the number of ranks
// or threads, nor on the job's `paths`. All throw RunError if a path's value is not finite.
Training train_exercise(const Job& job, Backend& backend, Communicator& ranks);

// The job's market and settings with only this trade.
Job job_of_one(const Job& job, const Trade& trade);

// The numbers of the policy of the job's only trade, by name.
std::vector<RuleEntry> rule_entries(const Job& job);

}  // namespace pathfold
