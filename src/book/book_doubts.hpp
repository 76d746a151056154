// Which rows and totals of a book rest on rare paths.
#pragma once

#include "book/book_plan.hpp"
#include "engine/results.hpp"

namespace pathfold {

// Marks or clears the rows that had pilots of their own, and says if some scripts had none.
void doubt_tuned_rows(const Job& job, const BookPlan& plan, const RowTunings& tunings, Results& results);

// As `judge_errors`, with a bound on what each doubtful row may hide.
void judge_book_errors(const Job& job, const BookPlan& plan, Results& results, const RowTunings& tunings = {});

}  // namespace pathfold
