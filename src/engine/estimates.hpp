// Reads a plan's outputs out of the accumulators, as prices, reports and cash flows.
#pragma once

#include "engine/plan.hpp"
#include "engine/results.hpp"

namespace pathfold {

class Estimates {
 public:
  // Throws RunError, naming the trade, if a path gave a value that is not finite or cannot be summed.
  Estimates(const Job& job, const Plan& plan, const Accumulators& accumulators, u64 paths);

  Estimate portfolio() const;
  ConvergencePoint convergence_point() const;
  std::vector<TradeResult> trades() const;

 private:
  Estimate of(int output) const;
  void require_summable(int output, const std::string& subject) const;

  const Job& job_;
  const Plan& plan_;
  const Accumulators& accumulators_;
  u64 paths_;
};

}  // namespace pathfold
