// What scenarios and distributions found. All amounts are those of positions: a trade's include its quantity.
#pragma once

#include <string>
#include <vector>

#include "core/portable.hpp"

namespace pathfold {

struct ProfitAndLoss {
  double value = 0;
  double std_error = 0;
  i64 doubtful = 0;  // 1 if too few paths carry it for its error to be trusted
};

struct ScenarioResult {
  std::string name;
  std::string kind;
  std::string ladder;
  ProfitAndLoss portfolio;
};

// Losses are positive.
struct TailRisk {
  double value_at_risk = 0;
  double value_at_risk_error = 0;
  double shortfall = 0;
  double shortfall_error = 0;
  i64 scenario = 0;  // whose loss the value at risk is
};

struct ScenarioResults {
  u64 paths = 0;
  double seconds = 0;
  std::vector<std::string> factors;
  std::vector<double> shifts;  // as in ScenarioSet
  std::vector<ScenarioResult> scenarios;
  std::vector<ProfitAndLoss> trades;  // [scenario][trade]
  // These are empty without historical scenarios.
  std::vector<double> confidence;
  std::vector<TailRisk> portfolio_risk;  // by confidence
  std::vector<TailRisk> trade_risk;      // [trade][confidence]
};

struct QuantileEstimate {
  double value = 0;
  double std_error = 0;
  double low = 0;  // the 95% confidence interval
  double high = 0;
  // The mean of the tail that it cuts off: the lower one up to the median, and the upper one beyond.
  double shortfall = 0;
  double shortfall_error = 0;
  int doubtful = 0;  // 1 if too few paths carry that tail
};

struct HistogramBin {
  double low = 0;
  double high = 0;
  i64 count = 0;
  double probability = 0;
  double std_error = 0;
};

struct PointMass {
  i64 subject = 0;
  double value = 0;
  double probability = 0;
  double std_error = 0;
};

struct DistributionSubject {
  std::string name;
  std::string kind;  // "portfolio", "netting_set" or "trade"
  double mean = 0;
  double std_error = 0;
  double std_dev = 0;
};

struct DistributionResults {
  u64 paths = 0;
  double seconds = 0;
  std::vector<double> levels;
  std::vector<DistributionSubject> subjects;
  std::vector<QuantileEstimate> quantiles;  // [subject][level]
  std::vector<HistogramBin> bins;           // [subject][bin]; the first and the last of each have no outer end
  std::vector<PointMass> masses;            // by subject, then by value

  std::size_t bins_each() const { return bins.size() / subjects.size(); }
};

}  // namespace pathfold
