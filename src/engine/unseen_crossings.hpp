// The Greeks of a payoff that jumps rest on the few paths that cross its boundary, about a fifth as many as lie beyond
// it. Where those are rare, a run may have seen none, and its own scatter then says nothing.
#pragma once

#include <string>
#include <unordered_map>

#include "engine/results.hpp"

namespace pathfold {

class UnseenCrossings {
 public:
  explicit UnseenCrossings(u64 samples) : samples_(static_cast<double>(samples)) {}

  // Widens the error of one of the trade's Greeks. `crossing` is that of its PlannedGreek.
  void allow_for(const TradeResult& trade, GreekResult& greek, double crossing);
  // Likewise for the portfolio's Greek, by what the trades' were widened.
  void allow_for(GreekResult& total) const;

 private:
  double samples_;
  std::unordered_map<std::string, double> added_variances_;  // by name
};

}  // namespace pathfold
