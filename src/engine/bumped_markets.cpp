#include "engine/bumped_markets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/traced_trade.hpp"

namespace pathfold {
namespace {

// Each bumped market holds all of the job's assets.
constexpr std::size_t kMostBumpedAssets = 4096;

// The weight of the price at each multiple of the bump.
using Weights = std::vector<std::pair<int, double>>;

Weights first_order_weights(int side) {
  return side == 0 ? Weights{{-1, -0.5}, {1, 0.5}}
                   : Weights{{0, -1.5 * side}, {side, 2.0 * side}, {2 * side, -0.5 * side}};
}

Difference along(const Bump& bump, const Weights& weights, double scale) {
  Difference difference{.scale = scale};
  for (const auto& [multiple, weight] : weights) {
    if (multiple != 0) difference.terms.push_back({{{bump.input, multiple * bump.size}}, weight});
  }
  return difference;
}

// Then the paths of log(spot / today's spot) serve every spot.
bool only_scales_paths(const Job& job, const MarketInput& input) {
  if (input.of != MarketInput::Of::spot) return false;
  const auto& [underlying, model] = job.assets[input.assets[0]];
  return model->is_scale_free() &&
         std::ranges::all_of(underlying.dividends, [](const Dividend& d) { return d.amount == 0; });
}

}  // namespace

Job market_of(const Job& job) {
  Job market{job.simulation, job.clock, job.rate, job.correlation, job.assets};
  market.simulation.cash_flows = false;
  return market;
}

std::vector<int> sorted_assets(const Contract& contract) {
  const std::set<int> assets(contract.assets.begin(), contract.assets.end());
  return {assets.begin(), assets.end()};
}

Difference Difference::first(const Bump& bump) { return along(bump, first_order_weights(bump.side), 1 / bump.size); }

Difference Difference::fine_first(const Bump& bump) {
  const int side = bump.side;
  const Weights weights = side == 0 ? Weights{{-2, 1.0 / 12}, {-1, -8.0 / 12}, {1, 8.0 / 12}, {2, -1.0 / 12}}
                                    : Weights{{side, 3.0 * side}, {2 * side, -1.5 * side}, {3 * side, side / 3.0}};
  return along(bump, weights, 1 / bump.size);
}

// More points than it must have allow a wider bump.
Difference Difference::second(const Bump& bump) {
  const int side = bump.side;
  const Weights weights =
      side == 0 ? Weights{{-2, -1.0 / 12}, {-1, 16.0 / 12}, {1, 16.0 / 12}, {2, -1.0 / 12}}
                : Weights{{side, -104.0 / 12}, {2 * side, 114.0 / 12}, {3 * side, -56.0 / 12}, {4 * side, 11.0 / 12}};
  return along(bump, weights, 1 / (bump.size * bump.size));
}

Difference Difference::mixed(const Bump& one, const Bump& other) {
  Difference difference{.scale = 1 / (one.size * other.size)};
  for (const auto& [multiple, weight] : first_order_weights(one.side)) {
    for (const auto& [other_multiple, other_weight] : first_order_weights(other.side)) {
      Shifts shifts;
      if (multiple != 0) shifts.emplace_back(one.input, multiple * one.size);
      if (other_multiple != 0) shifts.emplace_back(other.input, other_multiple * other.size);
      if (!shifts.empty()) difference.terms.emplace_back(std::move(shifts), weight * other_weight);
    }
  }
  return difference;
}

Value BumpedMarkets::trace(const Difference& difference, const Trade& trade, Value price) {
  Value sum = 0;
  for (const auto& [shifts, weight] : difference.terms) {
    const auto [bumped, is_new] = market_with(shifts).prices.try_emplace(&trade);
    if (is_new) bumped->second = trace_price(tracing_with(shifts), trade.contract);
    sum += weight * (bumped->second - price);
  }
  return sum;
}

Tracing BumpedMarkets::tracing_with(const Difference::Shifts& shifts) {
  Market& market = market_with(shifts);
  return {.builder = tracing_.builder,
          .job = market.moved.job,
          .grid = market.moved.grid,
          .market = *market.traced,
          .unbumped = &tracing_.job};
}

BumpedMarkets::Market& BumpedMarkets::market_with(const Difference::Shifts& shifts) {
  const auto [known, is_new] = markets_.try_emplace(shifts);
  Market& market = known->second;
  if (!is_new) return market;
  const Job& job = tracing_.job;
  if ((assets_so_far_ += assets_.size()) > kMostBumpedAssets) {
    throw InputError(
        job.simulation.place,
        fmt::format("greeks would need {} assets in each of {} or more bumped markets; expected at most {} "
                    "in all. Ask for fewer Greeks, or split the job",
                    assets_.size(), markets_.size(), kMostBumpedAssets));
  }
  market.moved = {market_of(job), tracing_.grid};
  for (const auto& [input, by] : shifts) market.moved.shift(*input, by);

  Builder& builder = tracing_.builder;
  if (std::ranges::all_of(shifts, [&](const auto& shift) { return only_scales_paths(job, *shift.first); })) {
    market.traced = std::make_unique<TracedMarket>(tracing_.market.with_spots_of(market.moved.job));
    return market;
  }
  const int factors = builder.rewind_draws(0);
  market.traced = std::make_unique<TracedMarket>(builder, market.moved.job, assets_, market.moved.grid);
  builder.rewind_draws(std::max(factors, builder.program().factors));
  market.traced->share_extremes_of(tracing_.market);
  return market;
}

}  // namespace pathfold
