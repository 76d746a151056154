// Searches the rows that look rare after the run of a book, and prices them again on shifted paths.
#pragma once

#include "accuracy/rounding.hpp"
#include "book/book_plan.hpp"
#include "engine/results.hpp"

namespace pathfold {

// What the root knows of a book's rows besides their estimates.
struct RowFindings {
  std::vector<std::optional<Offset>> biases;
  std::optional<RoundingStudy> rounding;
  RowTunings tunings;
};

// Every rank calls it. Rows for which no shift is found keep their first results.
void price_rare_rows_again(const Job& job, const BookPlan& plan, const Machine& machine, Results* results,
                           RowFindings& findings);

}  // namespace pathfold
