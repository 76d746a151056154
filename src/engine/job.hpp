// A validated job.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/portable.hpp"
#include "core/precision.hpp"
#include "market/clock.hpp"
#include "market/correlation.hpp"
#include "models/model.hpp"
#include "products/contract.hpp"

namespace pathfold {

// Counts up to here are exact as doubles, so they survive JSON and TOML's 1e15 form.
constexpr u64 kMaxPaths = u64{1} << 53;
constexpr int kMaxSteps = 1'000'000;
constexpr int kMaxAssets = 1024;

struct Simulation {
  u64 paths = 0;
  u64 seed = 0;
  Precision precision = Precision::double_;
  std::optional<double> steps_per_year;
  bool cash_flows = false;  // report each trade's expected flows by date
  u64 sample_paths = 0;     // store the spots of this many paths
  Place place;              // of the [simulation] table
};

struct Trade {
  std::string id;
  std::string type;
  double quantity = 1;
  Contract contract;
  Place place;
};

struct Job {
  Simulation simulation;
  Clock clock;
  Curve rate;
  Correlation correlation;  // of all assets, in their order
  std::vector<Asset> assets;
  std::vector<Trade> trades;
};

}  // namespace pathfold
