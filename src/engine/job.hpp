// A validated job.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/portable.hpp"
#include "core/precision.hpp"
#include "market/clock.hpp"
#include "market/correlation.hpp"
#include "models/model.hpp"
#include "products/contract.hpp"
#include "variance/settings.hpp"

namespace pathfold {

// Counts up to here are exact as doubles, so they survive JSON and TOML's 1e15 form.
constexpr u64 kMaxPaths = u64{1} << 53;
constexpr int kMaxSteps = 1'000'000;
constexpr int kMaxAssets = 1024;

// How the engine changes the grid that a job asks for, to measure or remove its step bias.
struct StepScale {
  int thinning = 1;  // takes this many times fewer steps, where dates and schemes allow
  int parts = 1;     // and then cuts each into this many
};

enum class GreekMethod { automatic, adjoint, tangent, bump };

struct Simulation {
  u64 paths = 0;
  u64 seed = 0;
  Precision precision = Precision::double_;
  std::optional<double> steps_per_year;
  bool cash_flows = false;  // report each trade's expected flows by date
  u64 sample_paths = 0;     // store the spots of this many paths
  VarianceSettings variance;
  Place place;  // of the [simulation] table
  std::vector<std::string> greeks;
  std::optional<bool> multilevel;  // absent: where it is cheaper
  StepScale step_scale;
  double checkpoint_seconds = 60;
  GreekMethod greek_method = GreekMethod::automatic;
  // Greeks and scenarios by these need a grid and draws that suit a market in which they have moved. Both outlast
  // `greeks`.
  bool pillars_move = false;
  bool correlations_move = false;
};

// The market of a book's row that gives its own spot, volatility, rate or dividend yield.
struct OwnMarket {
  Curve rate;
  std::vector<Asset> assets;  // those of the trade, in its order
  Correlation correlation;
};

struct LatticeTerms;

struct Trade {
  std::string id;
  std::string type;
  double quantity = 1;
  Contract contract;
  Place place;
  std::string netting_set;              // empty for none
  std::optional<OwnMarket> own_market;  // if so, the contract's assets are indices into it
  // For the binomial method. Such a trade has an empty contract, so a simulation counts it as zero.
  std::shared_ptr<const LatticeTerms> lattice;
};

// The rows of a book. A million contracts would not fit in memory, so each is made when it is asked for.
class Book {
 public:
  virtual ~Book() = default;

  virtual std::size_t size() const = 0;
  // Any number of threads may call it at once.
  virtual Trade trade(std::size_t row) const = 0;
};

struct ScenarioSet;
struct DistributionRequest;

struct Job {
  Simulation simulation;
  Clock clock;
  Curve rate;
  Correlation correlation;  // of all assets, in their order
  std::vector<Asset> assets;
  std::vector<Trade> trades;
  std::shared_ptr<const Book> book;  // its rows follow `trades` in the results
  // Null unless the job asks for them; see scenarios/studies.hpp.
  std::shared_ptr<const ScenarioSet> scenarios;
  std::shared_ptr<const DistributionRequest> distribution;
};

}  // namespace pathfold
