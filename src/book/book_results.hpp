// Turns a book's accumulators and lattice values into its trades' results and totals.
#pragma once

#include "book/book_plan.hpp"
#include "engine/lattice_greeks.hpp"
#include "engine/results.hpp"

namespace pathfold {

// The trades on lattices, which are priced before the first path.
struct BookLattice {
  std::vector<LatticeValue> values;
  GreeksByTrade greeks;
  double total = 0;
};

// Throws RunError, naming the trade, for a value that is not finite or cannot be summed.
void add_book_estimates(const Job& job, const BookPlan& plan, const BookLattice& lattice, Results& results);

}  // namespace pathfold
