// The step bias of a book: its largest positions climb one ladder, as rows, and choose the grid of all.
#pragma once

#include "accuracy/step_bias.hpp"
#include "book/book_plan.hpp"

namespace pathfold {

struct BookBiases {
  BiasStudy study;
  std::vector<std::size_t> rows;  // of the study's trades
  std::vector<double> steps;      // at which their biases hold
  std::optional<BookPlan> plan;   // if the study refined the grid

  // At the row's typical step in the end: a row that was tuned may have left a shared grid for its own.
  std::optional<Offset> of(std::size_t row, double step) const;
  std::vector<std::optional<Offset>> by_row(const BookPlan& ran) const;
};

// Every rank calls it, and gets the same grid. `tuned` are the rows, in order, that will get pilots of their own.
BookBiases study_book_bias(const Job& job, const BookPlan& plan, std::span<const std::size_t> tuned,
                           const Machine& machine);

}  // namespace pathfold
