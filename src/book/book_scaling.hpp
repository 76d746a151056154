// Finds, by a short pilot run, how a book's outputs are centred and its totals scaled.
#pragma once

#include "book/book_plan.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

// Every rank calls it and gets the same, as the root decides. The executable is left with no sums.
RowScaling agree_on_scaling(const BookPlan& plan, const Simulation& settings, RowExecutable& executable,
                            Communicator& ranks);

}  // namespace pathfold
