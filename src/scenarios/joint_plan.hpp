// How distributions are simulated: all trades along one path of one market, with what each really pays there.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "book/book_plan.hpp"
#include "exec/bin_layout.hpp"
#include "scenarios/solo_tasks.hpp"

namespace pathfold {

struct CountedSubject {
  std::string name;
  std::string kind;
  double magnitude = 0;
  PathValue value;
  std::optional<std::size_t> trade;  // its index, if it is one
};

// A few trades are one fused row that stores every subject. Those of a book read the joint market from the buffer.
struct JointPlan {
  BookPlan rows;
  std::vector<CountedSubject> subjects;  // the portfolio, then netting sets, then trades
};

// The job has a distribution, and asks for nothing but its prices. Without `train`, no trade is ever exercised.
// Throws InputError.
JointPlan plan_joint_paths(const Job& job, int threads, const Trainer& train);

}  // namespace pathfold
