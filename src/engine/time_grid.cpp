#include "engine/time_grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace pathfold {
namespace {

// Each asset has several table entries per step.
constexpr double kMaxAssetSteps = 1e7;

// How long the trades watch an asset.
struct AssetUse {
  double until = 0;
  double continuously_until = 0;
};

// Steps of at most `longest` years, and at least `fewest` of them to the next trade's end, are needed between
// `from` and `until`.
struct Refinement {
  double until = 0;
  double longest = 0;
  int fewest = 1;
  double from = 0;
  double most = std::numeric_limits<double>::infinity();  // that it asks for between two dates
  bool is_limit = false;                                  // of the scheme, so that no thinning may pass it
};

struct Demands {
  std::vector<double> dates;
  std::vector<double> trade_ends;
  std::vector<Refinement> refinements;
  bool exact = true;
};

std::vector<AssetUse> add_contract_dates(const Job& job, Demands& demands) {
  std::vector<AssetUse> uses(job.assets.size());
  for (const Trade& trade : job.trades) {
    if (!is_live(trade.contract)) continue;
    AssetUse use;
    for (const Event& event : trade.contract.events) {
      if (event.times.empty()) continue;
      demands.dates.insert(demands.dates.end(), event.times.begin(), event.times.end());
      use.until = std::max(use.until, event.times.back());
      if (event.continuous) use.continuously_until = std::max(use.continuously_until, event.times.back());
      if (event.steps_per_year > 0) {
        demands.exact = false;
        demands.refinements.push_back({.until = event.times.back(),
                                       .longest = 1 / job.simulation.steps_per_year.value_or(event.steps_per_year),
                                       .from = event.times.front()});
      }
    }
    demands.trade_ends.push_back(use.until);
    for (const int asset : trade.contract.assets) {
      uses[asset].until = std::max(uses[asset].until, use.until);
      uses[asset].continuously_until = std::max(uses[asset].continuously_until, use.continuously_until);
    }
  }
  std::ranges::sort(demands.trade_ends);
  // An asset moves on after its own trades have ended, and that shows if its paths are stored or checked for NaN.
  for (std::size_t i = 0; i < uses.size() && !demands.trade_ends.empty(); ++i) {
    if (job.simulation.sample_paths > 0 || job.assets[i].model->may_break_down()) {
      uses[i].until = demands.trade_ends.back();
    }
  }
  return uses;
}

void add_asset_demands(const Job& job, const Asset& asset, AssetUse use, bool is_correlated, Demands& demands) {
  const StepNeeds needs = asset.model->needs();
  const auto add_knots = [&](const std::vector<double>& knots, double until) {
    std::ranges::copy_if(knots, std::back_inserter(demands.dates), [until](double knot) { return knot < until; });
  };
  for (const Dividend& dividend : asset.underlying.dividends) {
    if (dividend.time <= use.until + kSameTime) demands.dates.push_back(dividend.time);
  }
  // A bridge is exact only while drift and variance keep their ratio, and a correlation while the volatilities do.
  add_knots(job.rate.knots(), use.continuously_until);
  add_knots(asset.underlying.dividend_yield.knots(), use.continuously_until);
  const bool is_exact = needs.exact_at_dates;
  if (job.simulation.pillars_move) {
    for (const Curve* curve : {&job.rate, &asset.underlying.dividend_yield}) {
      if (curve->pillars().times.size() > 1) add_knots(curve->pillars().times, use.continuously_until);
    }
    for (const ModelInput& input : asset.model->inputs()) {
      if (input.time) add_knots({*input.time}, use.continuously_until);
    }
  }
  add_knots(needs.knots, is_correlated || !is_exact ? use.until : use.continuously_until);

  demands.refinements.push_back({.until = use.until, .longest = needs.longest_step, .is_limit = true});
  const double biased_until = !is_exact ? use.until : needs.exact_between_dates ? 0 : use.continuously_until;
  if (biased_until <= kSameTime) return;
  demands.exact = false;
  const std::optional<double> chosen = job.simulation.steps_per_year;
  demands.refinements.push_back(
      {biased_until, 1 / chosen.value_or(needs.steps_per_year), chosen ? 1 : needs.fewest_steps});
  if (chosen) return;
  demands.refinements.push_back({use.continuously_until, 1 / needs.monitored_steps_per_year});
  demands.refinements.push_back({.until = biased_until,
                                 .longest = 1 / needs.short_period_steps_per_year,
                                 .most = static_cast<double>(needs.fewest_steps)});
  for (const auto& [until, steps_per_year] : needs.early_steps_per_year) {
    demands.refinements.push_back({std::min(until, biased_until), 1 / steps_per_year});
  }
}

Demands demands_of(const Job& job) {
  Demands demands;
  const std::vector<AssetUse> uses = add_contract_dates(job, demands);
  const std::vector<int> assets = assets_in_use(job);
  const bool is_correlated = are_correlated(job, assets);
  for (const int asset : assets) add_asset_demands(job, job.assets[asset], uses[asset], is_correlated, demands);
  return demands;
}

double steps_between(double from, double to, const Demands& demands, StepScale scale) {
  const auto next_end = std::ranges::lower_bound(demands.trade_ends, to - kSameTime);
  const double horizon = next_end == demands.trade_ends.end() ? to : *next_end;
  double steps = 1;
  for (const Refinement& refinement : demands.refinements) {
    if (from >= refinement.until - kSameTime || to <= refinement.from + kSameTime) continue;
    const double longest = std::min(refinement.longest, horizon / refinement.fewest);
    // The slack keeps an interval of exactly one step from rounding up to two.
    const double wanted = std::min(std::ceil((to - from) / longest - 1e-6), refinement.most);
    steps = std::max(steps, refinement.is_limit ? wanted : std::ceil(wanted / scale.thinning));
  }
  return steps * scale.parts;
}

void refuse_if_too_large(const Job& job, double steps, std::size_t assets) {
  if (steps <= kMaxSteps && steps * static_cast<double>(assets) <= kMaxAssetSteps) return;
  throw InputError(
      job.simulation.place,
      fmt::format("the time grid would have {:.0f} steps for {} asset{}; expected at most {} steps, and {:.0f} "
                  "for all assets together. Use fewer dates or a smaller steps_per_year",
                  steps, assets, assets == 1 ? "" : "s", kMaxSteps, kMaxAssetSteps));
}

}  // namespace

int TimeGrid::point_of(double time) const {
  return std::max(0, static_cast<int>(std::ranges::upper_bound(times, time) - times.begin()) - 1);
}

bool is_exact(const Job& job) { return demands_of(job).exact; }

TimeGrid make_time_grid(const Job& job) {
  Demands demands = demands_of(job);

  // The earliest of several times that are a hair apart stands for them all.
  std::ranges::sort(demands.dates);
  std::vector<double> dates{0};
  std::vector<double> steps;
  double total = 0;
  for (const double date : demands.dates) {
    if (date <= dates.back() + kSameTime) continue;
    total += steps.emplace_back(steps_between(dates.back(), date, demands, job.simulation.step_scale));
    dates.push_back(date);
  }
  refuse_if_too_large(job, total, assets_in_use(job).size());

  TimeGrid grid{.times = {0}, .exact = demands.exact};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const double length = dates[i + 1] - dates[i];
    const int count = static_cast<int>(std::clamp(length / (2 * kSameTime), 1.0, steps[i]));
    for (int k = 1; k < count; ++k) grid.times.push_back(dates[i] + length * k / count);
    grid.times.push_back(dates[i + 1]);
  }
  return grid;
}

bool are_correlated(const Job& job, std::span<const int> assets) {
  return (job.simulation.correlations_move && assets.size() > 1) || !job.correlation.among(assets).is_identity();
}

double typical_step(const TimeGrid& grid, const Contract& contract) {
  int end = 0;
  for (const Event& event : contract.events) {
    if (!event.times.empty()) end = std::max(end, grid.point_of(event.times.back()));
  }
  double squares = 0;
  for (int i = 0; i < end; ++i) squares += std::pow(grid.times[i + 1] - grid.times[i], 2);
  return end > 0 ? squares / grid.times[end] : 0;
}

bool is_live(const Contract& contract) {
  const auto is_due = [](const std::vector<double>& times) {
    return !times.empty() && std::ranges::max(times) >= -kSameTime;
  };
  if (std::ranges::any_of(contract.payments, is_due)) return true;
  // A contract that never pays exists for its reports alone.
  return !contract.reports.empty() &&
         (contract.payments.empty() || std::ranges::any_of(contract.events, is_due, &Event::times));
}

std::vector<int> assets_in_use(const Job& job) {
  std::vector<bool> is_used(job.assets.size());
  for (const Trade& trade : job.trades) {
    if (!is_live(trade.contract)) continue;
    for (const int asset : trade.contract.assets) is_used[asset] = true;
  }
  std::vector<int> assets;
  for (int i = 0; i < std::ssize(is_used); ++i) {
    if (is_used[i]) assets.push_back(i);
  }
  return assets;
}

}  // namespace pathfold
