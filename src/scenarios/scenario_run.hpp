// Runs a job's scenarios, wave by wave.
#pragma once

#include "scenarios/study_keeper.hpp"

namespace pathfold {

// Every rank calls it, with a job as ScenarioPlan takes it. Only the root has `results`, which hold the prices and gain
// the scenarios.
void run_scenarios(const Job& job, const StudyContext& context, Results* results);

}  // namespace pathfold
