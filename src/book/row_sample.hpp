// The rows of a book whose step bias is measured, and how they stand in for the others.
#pragma once

#include "accuracy/ladder_part.hpp"
#include "accuracy/offset.hpp"
#include "book/book_plan.hpp"
#include "engine/results.hpp"

namespace pathfold {

struct RowSample {
  std::vector<LadderJob> jobs;
  std::vector<std::vector<std::size_t>> rows;  // of each job's trades
};

// `tuned` are the rows, in order, that will get pilots of their own.
RowSample sample_rows(const Job& job, const BookPlan& plan, std::span<const std::size_t> tuned);

// Gives each row that has a bias but no figure for it the size that the measured rows most like it show.
void borrow_biases(const Job& job, const BookPlan& plan, const Results& results,
                   std::vector<std::optional<Offset>>& biases);

}  // namespace pathfold
