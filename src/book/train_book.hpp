// A book with early exercise: trains the policy of each such trade, and then prices the book with them.
#pragma once

#include "book/book_plan.hpp"
#include "engine/simulate.hpp"

namespace pathfold {

// As simulate_and_measure_book, for a plan with untrained trades.
std::optional<Results> train_and_simulate_book(const Job& job, const BookPlan& plan, Backend& backend,
                                               Communicator& ranks, const RunHooks& hooks);

}  // namespace pathfold
