// The step bias of a book: a sample of its rows climbs one ladder, and chooses the grid of all.
#pragma once

#include "accuracy/step_bias.hpp"
#include "book/book_plan.hpp"

namespace pathfold {

// Every rank makes it and calls `choose_grid` and `finish`. The job must outlive it.
class BookBiases {
 public:
  // `tuned` are the rows, in order, that will get pilots of their own.
  BookBiases(const Job& job, const BookPlan& plan, std::span<const std::size_t> tuned, const Machine& machine);
  BookBiases(const BookBiases&) = delete;
  BookBiases& operator=(const BookBiases&) = delete;

  // As BiasStudy's. If the grid is refined, `take_plan` then has its plan.
  int choose_grid();
  std::optional<BookPlan> take_plan() { return std::exchange(refined_, std::nullopt); }
  // What the study's own searches found on the grid that was chosen, so that those rows need no second one.
  RowTunings shifts() const;
  // As BiasStudy's, with the errors by row.
  void finish(const std::vector<double>& std_errors);

  // By row, at these typical steps: a row that was tuned may have left a shared grid for its own.
  std::vector<std::optional<Offset>> at_steps(std::span<const double> steps) const;
  std::vector<LevelEntry> levels() const;
  double compile_seconds() const { return study_ ? study_->compile_seconds() : 0; }

 private:
  std::vector<std::size_t> rows_;        // of the study's trades
  std::vector<std::size_t> first_rows_;  // of its jobs
  std::vector<double> steps_;            // before any refinement
  int parts_ = 1;
  std::optional<BookPlan> refined_;
  std::optional<BiasStudy> study_;
};

}  // namespace pathfold
