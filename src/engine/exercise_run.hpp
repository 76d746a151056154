// A run with early exercise: trains each trade's policy, prices with it, and adds the rule and its bounds.
#pragma once

#include "engine/simulate.hpp"

namespace pathfold {

bool needs_training(const Job& job);
// Throws InputError for a trade that is too large to train or to bound.
void check_exercise(const Job& job);

// If the job's only trade, which has its policy, asks for a dual bound: adds it to the outputs of the trade's result.
// Every rank calls it, and only the root has a result.
void add_dual_bound(const Job& job, Backend& backend, Communicator& ranks, TradeResult* result);

// As `simulate`, which calls it for a job that needs training. `price` gets the job once it is trained.
std::optional<Results> train_and_simulate(const Job& job, Backend& backend, Communicator& ranks, const RunHooks& hooks,
                                          decltype(simulate)* price = simulate);

}  // namespace pathfold
