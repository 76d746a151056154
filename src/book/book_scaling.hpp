// Finds, by a short pilot run, how a book's outputs are centred and its totals scaled.
#pragma once

#include "book/book_plan.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

// For the rows' outputs, before any path has run.
std::vector<Centring> rough_centring(const BookPlan& plan, Precision precision);
// With this centring of the rows' outputs. The totals are not to be used.
RowScaling scaling_without_totals(const RowProgram& program, std::vector<Centring> centring);

// Every rank calls it and gets the same, as the root decides. The executable is left with no sums.
RowScaling agree_on_scaling(const BookPlan& plan, const Simulation& settings, RowExecutable& executable,
                            Communicator& ranks);

}  // namespace pathfold
