#include "scenarios/shocks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "input/nearest_name.hpp"
#include "input/text.hpp"
#include "scenarios/shocked_model.hpp"

namespace pathfold {
namespace {

// Finds assets by their own names, or else in another letter case.
class AssetNames {
 public:
  explicit AssetNames(const std::set<std::string>& names) : names_(names) {
    for (const std::string& name : names) by_lower_case_.emplace(lower_case(name), name);
  }

  std::optional<std::string> find(std::string_view written) const {
    const std::string name(trimmed(written));
    if (names_.contains(name)) return name;
    if (by_lower_case_.count(lower_case(name)) != 1) return std::nullopt;
    return by_lower_case_.find(lower_case(name))->second;
  }

  // A name may have a colon of its own.
  std::optional<std::pair<std::string, std::string>> find_pair(std::string_view written) const {
    for (std::size_t at = written.find(':'); at != std::string_view::npos; at = written.find(':', at + 1)) {
      const std::optional<std::string> first = find(written.substr(0, at));
      const std::optional<std::string> second = find(written.substr(at + 1));
      if (first && second && first != second) return std::minmax(*first, *second);
    }
    return std::nullopt;
  }

  std::string complaint(const Factor& factor) const {
    const std::vector<std::string_view> known(names_.begin(), names_.end());
    if (factor.kind == ShiftKind::correlation && factor.asset.find(':') != std::string::npos)
      return fmt::format("{} is no pair of two assets; expected two of {}", in_quotes(factor.asset), list_names(known));
    return fmt::format("unknown asset {}; {}", in_quotes(factor.asset), suggest_name(factor.asset, known));
  }

 private:
  const std::set<std::string>& names_;
  std::multimap<std::string, std::string> by_lower_case_;
};

}  // namespace

Shocks::Shocks(const ScenarioSet& set, const std::set<std::string>& names) : set_(set) {
  const AssetNames assets(names);
  std::vector<Problem> problems;
  for (std::size_t i = 0; i < set.factors.size(); ++i) {
    const Factor& factor = set.factors[i];
    const std::optional<std::string> name = factor.asset.empty() ? "" : assets.find(factor.asset);
    const auto pair = factor.kind == ShiftKind::correlation ? assets.find_pair(factor.asset) : std::nullopt;
    if (name) {
      by_asset_[static_cast<int>(factor.kind)][*name].push_back(i);
    } else if (pair) {
      by_pair_[*pair].push_back(i);
    } else {
      problems.push_back({factor.place, assets.complaint(factor)});
    }
  }
  if (!problems.empty()) throw InputError(std::move(problems));
}

std::optional<double> Shocks::given(std::size_t scenario, const Factors& factors) const {
  std::optional<double> found;
  for (const std::size_t factor : factors) {
    const double shift = set_.shifts[scenario * set_.factors.size() + factor];
    if (std::isnan(shift)) continue;
    if (found)
      refuse(scenario, fmt::format("gives {} twice; expected it once", in_quotes(set_.factors[factor].name())));
    found = shift;
  }
  return found;
}

std::optional<double> Shocks::own_shift(std::size_t scenario, ShiftKind kind, const std::string& asset) const {
  const std::map<std::string, Factors>& by_asset = by_asset_[static_cast<int>(kind)];
  const auto factors = by_asset.find(asset);
  return factors == by_asset.end() ? std::nullopt : given(scenario, factors->second);
}

std::optional<double> Shocks::given(std::size_t scenario, ShiftKind kind, const std::string& asset) const {
  const std::optional<double> own = own_shift(scenario, kind, asset);
  return own ? own : own_shift(scenario, kind, "");
}

bool Shocks::names_spot(std::size_t scenario, const std::string& asset) const {
  return given(scenario, ShiftKind::spot, asset) || given(scenario, ShiftKind::spot_absolute, asset);
}

AssetShock Shocks::shock_of(std::size_t scenario, const std::string& asset) const {
  const auto shift = [&](ShiftKind kind) { return given(scenario, kind, asset).value_or(0); };
  using enum ShiftKind;
  return {shift(spot),         shift(spot_absolute),  shift(vol),
          shift(vol_relative), shift(dividend_yield), shift(ShiftKind::rate)};
}

// That for the pair; or else the mean of those for its assets; or else that for all.
double Shocks::correlation_shift(std::size_t scenario, const Asset& first, const Asset& second) const {
  const auto [one, other] = std::minmax(first.underlying.name, second.underlying.name);
  if (const auto factors = by_pair_.find({one, other}); factors != by_pair_.end()) {
    if (const std::optional<double> shift = given(scenario, factors->second)) return *shift;
  }
  const std::optional<double> of_one = own_shift(scenario, ShiftKind::correlation, one);
  const std::optional<double> of_other = own_shift(scenario, ShiftKind::correlation, other);
  if (of_one && of_other) return (*of_one + *of_other) / 2;
  return of_one ? *of_one : given(scenario, ShiftKind::correlation, other).value_or(0);
}

bool Shocks::moves_correlation(std::size_t scenario, const Job& market) const {
  for (std::size_t i = 0; i < market.assets.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (correlation_shift(scenario, market.assets[i], market.assets[j]) != 0) return true;
    }
  }
  return false;
}

bool Shocks::moves(std::size_t scenario, const Job& market) const {
  const auto is_moved = [&](const Asset& asset) { return shock_of(scenario, asset.underlying.name) != AssetShock{}; };
  return shock_of(scenario, "").rate != 0 || std::ranges::any_of(market.assets, is_moved) ||
         moves_correlation(scenario, market);
}

bool Shocks::only_rescales(std::size_t scenario, const Job& market) const {
  const auto is_rescaled = [&](const Asset& asset) {
    const AssetShock shock = shock_of(scenario, asset.underlying.name);
    return shock == AssetShock{shock.spot, shock.spot_absolute} && asset.model->is_scale_free() &&
           std::ranges::all_of(asset.underlying.dividends, [](const Dividend& paid) { return paid.amount == 0; });
  };
  return std::ranges::all_of(market.assets, is_rescaled) && !moves_correlation(scenario, market);
}

Curve Shocks::rate(std::size_t scenario, const Curve& rate) const { return rate.shifted(shock_of(scenario, "").rate); }

Correlation Shocks::correlation(std::size_t scenario, const Job& market) const {
  if (!moves_correlation(scenario, market)) return market.correlation;
  const std::size_t size = market.assets.size();
  std::vector<double> entries(size * size, 1);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double shift = correlation_shift(scenario, market.assets[i], market.assets[j]);
      entries[i * size + j] = entries[j * size + i] = std::clamp(market.correlation(i, j) + shift, -1.0, 1.0);
    }
  }
  Correlation moved(size, std::move(entries));
  if (const double eigenvalue = moved.smallest_eigenvalue(); eigenvalue < kLowestEigenvalue) {
    refuse(scenario, fmt::format("gives the assets of trade '{}' correlations that none can have: the smallest "
                                 "eigenvalue is {:.6g}; expected a smaller shift",
                                 market.trades.at(0).id, eigenvalue));
  }
  return moved;
}

Asset Shocks::asset(std::size_t scenario, const Asset& asset, const Curve& rate) const {
  const Underlying& before = asset.underlying;
  const AssetShock shock = shock_of(scenario, before.name);
  Asset moved = asset;
  if (shock == AssetShock{}) return moved;
  Underlying& after = moved.underlying;
  if (!before.fixing_at(0)) after.history.push_back({0, before.spot});
  after.spot = before.spot * (1 + shock.spot) + shock.spot_absolute;
  after.dividend_yield = before.dividend_yield.shifted(shock.dividend_yield);
  const bool may_be_any_number = asset.model->coordinate() == Coordinate::level && !asset.model->grows_at_carry();
  if (after.spot <= 0 && !may_be_any_number) {
    refuse(scenario, fmt::format("takes the spot of {} to {}; expected it to stay positive", before.name, after.spot));
  }
  try {
    moved.model = shocked_model(asset, after, rate.shifted(shock.rate), shock, set_.is_smile_sticky_in_moneyness);
  } catch (const InputError& error) {
    refuse(scenario, error.problems().front().message);
  }
  return moved;
}

void Shocks::refuse(std::size_t scenario, const std::string& reason) const {
  const Scenario& bad = set_.scenarios[scenario];
  throw InputError(bad.place, fmt::format("scenario {} {}", in_quotes(bad.name), reason));
}

}  // namespace pathfold
