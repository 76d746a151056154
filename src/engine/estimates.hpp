// Reads a plan's outputs out of the accumulators, as prices, reports and cash flows.
#pragma once

#include "engine/plan.hpp"
#include "engine/results.hpp"
#include "engine/unseen_crossings.hpp"

namespace pathfold {

Estimate times_quantity(Estimate unit, double quantity);

class OutputReader {
 public:
  OutputReader(const Job& job, const Accumulators& accumulators, u64 paths)
      : job_(job), accumulators_(accumulators), paths_(paths) {}

  Estimate of(int output) const;
  GreekResult of(const PlannedGreek& greek, int first_output = 0) const;
  // `chunk_paths` are those of a projected Greek's kernel, if they are not the run's.
  Estimate value_of(const PlannedGreek& greek, int first_output = 0, u64 chunk_paths = 0) const;
  // The trade's outputs are counted from `first_output`.
  void fill(TradeResult& result, const PlannedTrade& planned, int first_output = 0) const;

  // These throw RunError if a path gave a value that is not finite or cannot be summed.
  void require_summable(int output, const std::string& subject) const;
  void require_summable(const std::string& id, const PlannedTrade& planned, int first_output = 0) const;

 private:
  const Job& job_;
  const Accumulators& accumulators_;
  u64 paths_;
};

class Estimates {
 public:
  // Throws RunError, naming the trade, if a path gave a value that is not finite or cannot be summed.
  Estimates(const Job& job, const Plan& plan, const Accumulators& accumulators, u64 paths);

  Estimate portfolio() const;
  std::vector<Estimate> prices() const;
  ConvergencePoint convergence_point() const;
  std::vector<TradeResult> trades() const;
  std::vector<GreekResult> portfolio_greeks() const;
  std::vector<NettingSetResult> netting_sets() const;

 private:
  u64 samples() const { return paths_ / job_.simulation.variance.sampling.paths_per_sample; }
  std::vector<TradeResult> trades_with(UnseenCrossings& crossings) const;

  const Job& job_;
  const Plan& plan_;
  OutputReader outputs_;
  u64 paths_;
};

}  // namespace pathfold
