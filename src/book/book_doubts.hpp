// Which rows and totals of a book rest on rare paths.
#pragma once

#include "book/book_plan.hpp"
#include "engine/results.hpp"

namespace pathfold {

// As `judge_errors`, after a probe of the scripts, whose payoffs may hide anything.
void judge_book_errors(const Job& job, const BookPlan& plan, Results& results);

}  // namespace pathfold
