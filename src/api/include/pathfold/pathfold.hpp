// Pathfold as a library: prices a job in the calling process, on one GPU or on CPU threads. It prints nothing and
// uses no MPI.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace pathfold {

// `automatic` takes the first visible GPU if there is one. A GPU that is there but unusable is a RunFailure.
enum class Hardware { automatic, cuda, cpu };

struct PricingOptions {
  std::vector<std::string> settings = {};  // each as for --set, such as "simulation.paths=1e6"
  Hardware hardware = Hardware::automatic;
  int threads = 0;                    // on the CPU; 0 takes every core that the process may use
  std::filesystem::path output = {};  // also writes this results file; an earlier one is kept as NAME.1.h5
};

struct Figure {
  double value = 0;
  double std_error = 0;
  double ci_low = 0;  // the 95% confidence interval
  double ci_high = 0;
  bool doubtful = false;    // of a price or a total: it rests on too few paths, so trust neither it nor its errors
  std::string method = {};  // of a Greek
};

// What a Greek is the derivative by.
struct GreekInput {
  std::string kind;   // such as "delta", "vega" or "correlation"
  std::string asset;  // these two may be empty
  std::string other;  // a second asset, or the name of a parameter
  double time = 0;    // of a pillar, a node or a dividend; these two may be NaN
  double strike = 0;
};

struct PricedTrade {
  std::string id;
  double quantity = 1;
  Figure price;                           // per unit
  double bias = 0;                        // the estimated error from steps, or NaN if there is no estimate
  std::map<std::string, Figure> greeks;   // by names such as "delta:SPX"
  std::map<std::string, Figure> outputs;  // a product's or script's named outputs
};

// The amounts of scenarios and distributions are those of positions, so they include the quantity.
struct Amount {
  double value = 0;
  double std_error = 0;
  bool doubtful = false;
};

struct PricedScenario {
  std::string name;
  std::string kind;                      // "ladder", "stress" or "historical"
  std::string ladder;                    // the name of its ladder, if any
  std::map<std::string, double> shifts;  // by names such as "spot:SPX"
  Amount portfolio_pnl;
  std::vector<Amount> trade_pnl;  // in the order of the trades
};

// Over the historical scenarios. Losses are positive.
struct TailLoss {
  double confidence = 0;
  Amount value_at_risk;
  Amount expected_shortfall;
  std::string scenario;  // whose loss the value at risk is
};

struct PayoffQuantile {
  double level = 0;
  Figure quantile;
  Amount expected_shortfall;  // the mean of the lower tail up to the median, and of the upper one beyond
};

// The outer ends of a histogram are infinite, and those of a point mass are equal.
struct PayoffRange {
  double low = 0;
  double high = 0;
  double probability = 0;
  double std_error = 0;
};

struct PayoffDistribution {
  std::string name;
  std::string kind;  // "portfolio", "netting_set" or "trade"
  Amount mean;
  double std_dev = 0;
  std::vector<PayoffQuantile> quantiles;
  std::vector<PayoffRange> histogram;
  std::vector<PayoffRange> point_masses;
};

struct PricedJob {
  std::vector<PricedTrade> trades;  // in input order
  Figure portfolio;
  std::map<std::string, Figure> netting_sets;
  std::vector<std::string> warnings;  // read them: they name skipped rows, unused columns and doubtful errors
  std::uint64_t paths = 0;
  std::string backend;  // "cuda" or "cpu"
  std::map<std::string, Figure> portfolio_greeks = {};
  std::map<std::string, GreekInput> greek_inputs = {};  // by the names of those
  std::vector<PricedScenario> scenarios = {};
  std::vector<TailLoss> value_at_risk = {};                     // of the portfolio, by confidence
  std::vector<std::vector<TailLoss>> trade_value_at_risk = {};  // by trade, then the same
  std::vector<PayoffDistribution> distributions = {};
};

// what() lists every problem of the job, as the program does.
struct BadJob : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct RunFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// These throw BadJob or RunFailure. Call them from one thread at a time.
PricedJob price_file(const std::filesystem::path& job, const PricingOptions& options = {});
// Files that the job names are relative to the current folder.
PricedJob price_text(const std::string& toml, const PricingOptions& options = {});

}  // namespace pathfold
