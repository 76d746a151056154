// What a job's [scenarios] and [distribution] tables ask for.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "core/portable.hpp"

namespace pathfold {

constexpr std::size_t kMaxScenarios = 100'000;
// Scenarios times factors, and scenarios times trades.
constexpr std::size_t kMaxScenarioCells = std::size_t{1} << 25;
constexpr std::size_t kMaxDistributions = 256;
constexpr int kMaxShownBins = 256;

enum class ShiftKind : std::uint8_t { spot, spot_absolute, vol, vol_relative, dividend_yield, correlation, rate };
constexpr std::array<std::string_view, 7> kShiftNames{"spot",           "spot_absolute", "vol", "vol_relative",
                                                      "dividend_yield", "correlation",   "rate"};

// An input that scenarios move.
struct Factor {
  ShiftKind kind = ShiftKind::spot;
  // Empty for all assets. For a correlation it may be a pair, "A:B".
  std::string asset;
  Place place;  // where it was first named

  std::string name() const {
    return std::string(kShiftNames[static_cast<int>(kind)]) + (asset.empty() ? "" : ":" + asset);
  }
};

constexpr std::string_view kHistorical = "historical";

struct Scenario {
  std::string name;
  std::string kind;    // "ladder", "stress" or kHistorical
  std::string ladder;  // the name of its ladder, if any
  Place place;
};

struct ScenarioSet {
  Place place;
  std::optional<u64> paths;  // absent: as many as the prices took
  std::vector<Factor> factors;
  std::vector<Scenario> scenarios;
  std::vector<double> shifts;  // [scenario][factor]; NaN where a scenario does not name the factor
  std::vector<double> confidence;
  bool is_smile_sticky_in_moneyness = false;
};

// Some of a job's trades or netting sets.
struct Selection {
  bool is_all = false;
  std::vector<std::string> names;
  Place place;
};

struct DistributionRequest {
  Place place;
  std::optional<u64> paths;
  bool has_portfolio = true;
  std::optional<Selection> trades;  // absent: all, unless the job runs as a book
  Selection netting_sets;
  std::vector<double> levels;
  int bins = 0;
  // By asset of the job. Any other pair of underlyings has `correlation`.
  std::vector<bool> is_correlation_given;
  std::optional<double> correlation;
};

}  // namespace pathfold
