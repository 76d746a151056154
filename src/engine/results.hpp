// What a simulation found.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/statistics.hpp"
#include "engine/greek_label.hpp"
#include "exec/backend.hpp"
#include "variance/settings.hpp"
#include "variance/tuning.hpp"

namespace pathfold {

struct NamedEstimate {
  std::string name;
  Estimate value;
};

struct GreekResult {
  SharedGreekTitle title;
  Estimate value;

  const std::string& name() const { return title->name; }
  const GreekLabel& label() const { return title->label; }
  const std::string& method() const { return title->method; }
};

struct NettingSetResult {
  std::string name;
  Estimate value;
  int doubtful = 0;  // 1 if its doubtful trades could matter to it
};

// The flows of one trade that are fixed on one date and paid on one date. Per unit, like the price.
struct CashFlow {
  double fixing_time = 0;
  double payment_time = 0;
  std::string fixing_date;  // ISO, or empty if no date falls on the time
  std::string payment_date;
  double discount_factor = 1;
  double amount = 0;  // expected and undiscounted
  double std_error = 0;
};

// One number of a trained exercise rule.
struct RuleEntry {
  int right = 0;
  double time = 0;
  std::string name;
  double value = 0;
};

struct TradeResult {
  std::string id;
  std::string type;
  double quantity = 1;
  Estimate price;  // per unit
  std::vector<NamedEstimate> outputs;
  std::string netting_set;           // empty for none
  std::vector<CashFlow> cash_flows;  // by payment time; empty unless asked for
  std::vector<RuleEntry> exercise_rule;
  // An estimate of the size of the error that steps add to the price; NaN if there is none.
  double bias = std::numeric_limits<double>::quiet_NaN();
  std::vector<GreekResult> greeks;  // per unit
  int doubtful = 0;                 // 1 if too few paths carry the price for its error to be trusted
  // The standard error of a measured `bias`, and the size of what single precision adds; NaN if not measured.
  double bias_error = std::numeric_limits<double>::quiet_NaN();
  double rounding = std::numeric_limits<double>::quiet_NaN();
  double relative_rounding = std::numeric_limits<double>::quiet_NaN();
};

// One trade's price on a grid, less its price on the same paths with half the steps.
struct LevelEntry {
  i64 trade = 0;
  int steps = 0;
  int coarse_steps = 0;  // 0 if nothing is subtracted
  u64 paths = 0;
  double mean = 0;
  double std_error = 0;
  double cost_per_path = 0;  // in kernel operations, for all trades
};

// How step bias and rounding were measured.
struct ErrorChecks {
  int multilevel = 0;  // 1 if the prices are the sums of the levels
  int refinement = 1;  // each step of the default grid was cut into this many
  u64 rounding_paths = 0;
  double seconds = 0;  // besides those of the simulation
  double portfolio_bias = std::numeric_limits<double>::quiet_NaN();
  double portfolio_rounding = std::numeric_limits<double>::quiet_NaN();
  int portfolio_doubtful = 0;  // 1 if the doubtful trades could matter to it
  std::vector<LevelEntry> levels;
};

// The estimates after the first `paths` paths. These counts do not depend on the ranks.
struct ConvergencePoint {
  u64 paths = 0;
  double portfolio_price = 0;
  double portfolio_std_error = 0;
  std::vector<double> prices;  // by trade; empty for a book
  std::vector<double> std_errors;
};

struct RankReport {
  std::string host;
  DeviceInfo device;
  u64 paths = 0;
  double compile_seconds = 0;
  double simulate_seconds = 0;
};

// The spots of the first paths of the run, at every grid time.
struct PathSample {
  std::vector<std::string> assets;
  u64 paths = 0;
  std::vector<double> spots;  // [path][time][asset]
};

// What a restart needs.
struct Accumulators {
  u64 chunk_paths = 0;
  std::vector<Centring> centring;  // by output; for Sobol points [scramble][output], like the sums
  Sums sums;
  Tuning tuning;
  std::string history;      // see RunHistory; only the build that packed it can read it
  std::vector<i64> counts;  // see Tally
  std::string studies;      // see StudyKeeper; packed like the history
};

// The paths that one part of a run was given.
struct PartOfRun {
  u64 first = 0;
  u64 end = 0;
  u64 run_paths = 0;  // of all parts
};

struct ScenarioResults;
struct DistributionResults;

struct Results {
  u64 paths = 0;
  u64 seed = 0;
  Precision precision = Precision::double_;
  std::vector<double> times;  // the grid, from 0
  bool exact = true;          // false if the prices have a step bias
  std::vector<TradeResult> trades;
  Estimate portfolio;
  std::vector<GreekResult> portfolio_greeks;
  std::vector<NettingSetResult> netting_sets;  // in the order of their first trades
  std::vector<ConvergencePoint> convergence;
  PathSample sample;
  Accumulators accumulators;
  std::vector<RankReport> ranks;
  double simulate_seconds = 0;  // on the root, from the first batch to the last reduction
  Sampling sampling;
  std::optional<bool> target_met;  // absent without a target error
  std::vector<std::string> warnings;
  ErrorChecks checks;
  bool partial = false;  // a checkpoint of a run that has not finished, or a part
  std::optional<PartOfRun> part;
  // Null unless the job asks for them and the run has finished; see scenarios/study_results.hpp.
  std::shared_ptr<const ScenarioResults> scenarios;
  std::shared_ptr<const DistributionResults> distribution;
};

}  // namespace pathfold
