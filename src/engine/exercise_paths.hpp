// The programs that simulate one trade without ever exercising it, and record what each decision saw.
#pragma once

#include <vector>

#include "engine/exercise_decision.hpp"
#include "program/kernel.hpp"

namespace pathfold {

struct RecordedPaths {
  Kernel kernel;
  int value = 0;                  // the output with the present value of all flows
  std::vector<DecisionRun> runs;  // in the order of a path
  int regressors = 0;
  int moves = 0;
};

// Traces the job's only trade, or a changed copy, under an observer and without its correcting events, which are no
// part of the stopping problem. Returns the output of its price. `builder` has the grid's steps.
int trace_observed(Builder& builder, const Job& job, const TimeGrid& grid, Trade trade, DecisionObserver& observer);

// The outputs of a run are these, and then the regressors.
enum PilotOutput : u32 { kPilotIsOpen, kPilotAmount, kPilotFlowsSoFar, kPilotRegressors };
RecordedPaths trace_pilot(const Job& job, const TimeGrid& grid);

// The outputs of a run are the inputs of ExerciseBasis(regressors, moves), with the centres and scales of `policy`.
RecordedPaths trace_training(const Job& job, const TimeGrid& grid, const RecordedPaths& pilot,
                             const ExercisePolicy& policy);

}  // namespace pathfold
