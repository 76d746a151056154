// What the training of one trade's rights begins with: a pilot's scaling of the regressors, and the paths to fit on.
#pragma once

#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "engine/exercise_paths.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

struct TrainingSetup {
  ExercisePolicy policy;          // without coefficients
  std::vector<DecisionRun> runs;  // the set's dates, the first first; none if nothing is left to decide
  TrainingSet set;
};

// For a message between ranks.
std::string packed(const ExercisePolicy& policy);
ExercisePolicy next_policy(ByteReader& reader);

// Throws the InputError that training would, and needs no back end. `job` is from job_of_one.
void check_training(const Job& job);

// Every rank calls it, and gets the same.
TrainingSetup set_up_training(const Job& job, Communicator& ranks);

}  // namespace pathfold
