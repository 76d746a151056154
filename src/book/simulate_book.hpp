// Prices a book.
#pragma once

#include "book/book_plan.hpp"
#include "engine/simulate.hpp"

namespace pathfold {

// As `simulate`. Convergence is recorded for the portfolio alone.
// Finished results still need `judge_book_errors`.
std::optional<Results> simulate_book(const Job& job, const BookPlan& plan, Backend& backend, Communicator& ranks,
                                     const RunHooks& hooks = {});

}  // namespace pathfold
