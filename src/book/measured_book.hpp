// A book with every error measured: it chooses the grid, tunes the rows that need it, simulates, prices rare rows
// again, and adds step bias and rounding.
#pragma once

#include "book/book_plan.hpp"
#include "engine/simulate.hpp"

namespace pathfold {

// As `simulate_book`, for a plan whose exercise rules are trained. The results may be on a finer grid than the plan's.
std::optional<Results> simulate_and_measure_book(const Job& job, const BookPlan& plan, Backend& backend,
                                                 Communicator& ranks, const RunHooks& hooks = {});

}  // namespace pathfold
