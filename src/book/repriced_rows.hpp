// Puts the results of a second run, of some rows of a book, in place of the first's.
#pragma once

#include <span>

#include "book/book_plan.hpp"
#include "engine/results.hpp"

namespace pathfold {

// The runs share no draw. `plan` is the first's, and `rows` are the second's trades in it, in order.
void replace_rows(Results& results, const BookPlan& plan, std::span<const std::size_t> rows, Results second);

}  // namespace pathfold
