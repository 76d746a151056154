// Turns a book's accumulators and lattice values into its trades' results and totals.
#pragma once

#include "book/book_plan.hpp"
#include "engine/results.hpp"

namespace pathfold {

// Throws RunError, naming the trade, for a value that is not finite or cannot be summed.
void add_book_estimates(const Job& job, const BookPlan& plan, std::span<const LatticeValue> lattice, Results& results);

}  // namespace pathfold
