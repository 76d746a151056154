// Turns a book's accumulators into the Greeks of its trades and of its portfolio.
#pragma once

#include "book/book_plan.hpp"
#include "engine/results.hpp"

namespace pathfold {

// Binomial trades must have theirs already. Throws RunError, naming the trade, for a Greek that cannot be summed.
void add_book_greeks(const Job& job, const BookPlan& plan, Results& results);

}  // namespace pathfold
