// What single precision does to the rows of a book, on paths that are also followed in double.
#pragma once

#include "accuracy/rounding.hpp"
#include "book/book_plan.hpp"
#include "engine/results.hpp"

namespace pathfold {

// For the root alone, after the run.
RoundingStudy study_book_rounding(const BookPlan& plan, const Results& results, const Machine& machine);

}  // namespace pathfold
