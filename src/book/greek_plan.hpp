// How a book's Greeks are simulated beside its prices.
//
// As a rule each Greek of each trade is a row, and the rows of one name have a total along each path. Trades that share
// costly paths, or have so many inputs that they need an adjoint, go through the fused planner in groups instead.
#pragma once

#include <vector>

#include "book/book_plan.hpp"

namespace pathfold {

// One Greek of one trade; see PlannedGreek.
struct BookGreek {
  SharedGreekTitle title;
  int output = 0;  // of the whole book
  int name = 0;    // among BookGreeks::names
  double scale = 1;
  double one_path = 0;
  double crossing = 0;
  u64 projected_chunk = 0;  // the paths of its chunks, if it is projected
};

// Where the error of one of the portfolio's Greeks comes from. One that a single trade has needs neither total.
struct GreekName {
  int total = 0;   // of its rows; 0 for none
  int joint = -1;  // its place among the joint sums, if a group has it
  double one_path = 0;
};

struct GreekGroup {
  Plan plan;
  std::vector<std::size_t> trades;
  int first_output = 0;
};

struct BookGreeks {
  std::vector<std::vector<BookGreek>> of_trades;
  std::vector<GreekName> names;
  // Their outputs follow those of the rows. Then come the joint sums, and then the totals.
  std::vector<GreekGroup> groups;
  int first_joint_output = 0;
  int joint_names = 0;
};

// The plan with the job's Greeks. Its prices keep their rows and outputs. The job's exercise rules must be trained.
// Throws InputError for Greeks that a trade cannot have, and past a limit. The result does not depend on `threads`.
BookPlan with_greeks(const Job& job, BookPlan plan, int threads, const RowTunings& tunings = {});

}  // namespace pathfold
