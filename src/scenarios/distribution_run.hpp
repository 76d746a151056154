// Simulates a job's distributions.
#pragma once

#include "scenarios/study_keeper.hpp"

namespace pathfold {

// Every rank calls it, with a job as `plan_joint_paths` takes it. Only the root has `results`, which hold the prices
// and gain the distributions.
void run_distribution(Job job, const StudyContext& context, Results* results);

}  // namespace pathfold
