// What each scenario does to the market of one trade.
#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/job.hpp"
#include "scenarios/requests.hpp"

namespace pathfold {

// What a scenario does to one asset.
struct AssetShock {
  double spot = 0;  // relative
  double spot_absolute = 0;
  double vol = 0;
  double vol_relative = 0;
  double dividend_yield = 0;
  double rate = 0;

  bool operator==(const AssetShock&) const = default;
};

// Any number of threads may use it at once. Its errors are InputErrors that name the scenario.
class Shocks {
 public:
  // `names` are those of all assets, the own ones of a book's rows included. The set must outlive it.
  Shocks(const ScenarioSet& set, const std::set<std::string>& names);

  // False if it leaves all of this market as it is.
  bool moves(std::size_t scenario, const Job& market) const;
  // True if it leaves the paths of log(spot / today's spot) in this market as they are.
  bool only_rescales(std::size_t scenario, const Job& market) const;

  Curve rate(std::size_t scenario, const Curve& rate) const;
  Correlation correlation(std::size_t scenario, const Job& market) const;
  // The shock comes just after today's fixings, so the history gains one at the old spot. `rate` is the old one.
  Asset asset(std::size_t scenario, const Asset& asset, const Curve& rate) const;

  // True if a scenario names the asset's spot, on its own or among all.
  bool names_spot(std::size_t scenario, const std::string& asset) const;

 private:
  // Factors that are spelt differently may mean the same.
  using Factors = std::vector<std::size_t>;

  std::optional<double> given(std::size_t scenario, const Factors& factors) const;
  // That for the asset, or else that for all; nothing if the scenario has neither.
  std::optional<double> given(std::size_t scenario, ShiftKind kind, const std::string& asset) const;
  std::optional<double> own_shift(std::size_t scenario, ShiftKind kind, const std::string& asset) const;
  AssetShock shock_of(std::size_t scenario, const std::string& asset) const;
  double correlation_shift(std::size_t scenario, const Asset& first, const Asset& second) const;
  bool moves_correlation(std::size_t scenario, const Job& market) const;
  [[noreturn]] void refuse(std::size_t scenario, const std::string& reason) const;

  const ScenarioSet& set_;
  std::array<std::map<std::string, Factors>, kShiftNames.size()> by_asset_;  // "" for all
  std::map<std::pair<std::string, std::string>, Factors> by_pair_;
};

}  // namespace pathfold
