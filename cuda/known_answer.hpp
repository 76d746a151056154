// The test that each rank gives its GPU at start-up.
#pragma once

#include "exec/backend.hpp"

namespace pathfold {

// Runs a small program through all of a back end, from compiler to sums, and throws RunError unless it gives what this
// host's processor gives.
void run_known_answer_test(Backend& backend);

}  // namespace pathfold
