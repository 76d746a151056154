#include "engine/idle_dates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/traced_trade.hpp"
#include "risk/pilots.hpp"

namespace pathfold {
namespace {

// The mean change of a path's value over its mean distance from the median, and over the earliness: the earlier a
// date, the more sharply it bends the price.
constexpr double kIdleChange = 0.1;

double mean_distance(std::span<const double> values, double from) {
  const auto add = [from](double sum, double value) { return sum + std::abs(value - from); };
  return std::accumulate(values.begin(), values.end(), 0.0, add) / static_cast<double>(values.size());
}

}  // namespace

bool is_idle_before(int point, double earliness, const Job& job, const Trade& trade, const TimeGrid& grid,
                    const Bump& bump) {
  const Job market_only = market_of(job);
  const std::vector<int> assets = sorted_assets(trade.contract);
  Builder builder(grid.steps());
  TracedMarket market(builder, market_only, assets, grid);
  const Tracing tracing{builder, market_only, grid, market};
  BumpedMarkets markets(tracing, assets);
  for (const int multiple : {-2, -1, 1, 2}) {
    Tracing bumped = markets.tracing_with({{bump.input, multiple * bump.size}});
    const Value price = trace_price(bumped, trade.contract);
    bumped.first_observed_step = point - 1;
    builder.output(price);
    builder.output(trace_price(bumped, trade.contract) - price);
  }
  const int outputs = builder.outputs();
  const PilotSample sample = run_pilot(builder);
  for (int output = 0; output < outputs; output += 2) {
    const std::vector<double> prices = sorted_finite(sample[output]);
    if (prices.empty()) return false;
    const double spread = mean_distance(prices, prices[prices.size() / 2]);
    if (!(mean_distance(sample[output + 1], 0) < kIdleChange * earliness * spread)) return false;
  }
  return true;
}

}  // namespace pathfold
