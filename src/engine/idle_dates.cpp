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
// The same over the mean size of a path's second difference, and over the earliness beside the point. A linear part of
// the payoff spreads the values but has no gamma, so it must not hide the dates that have.
constexpr double kIdleBend = 0.06;

// In bumps. Early dates may pay in a range so narrow that all the bumped spots lie outside it, so the spot itself is
// tried too, and about a deviation to the first date on either side.
std::vector<double> spots_to_try(double earliness) {
  std::vector<double> multiples{0, -1, 1, -2, 2};
  const double deviation = round_coarsely(2.5 * std::sqrt(earliness));
  if (deviation < 1) multiples.insert(multiples.end(), {-deviation, deviation});
  return multiples;
}

double mean_distance(std::span<const double> values, double from) {
  const auto add = [from](double sum, double value) { return sum + std::abs(value - from); };
  return std::accumulate(values.begin(), values.end(), 0.0, add) / static_cast<double>(values.size());
}

}  // namespace

bool is_idle_before(int point, double first_date, double last_date, const Job& job, const Trade& trade,
                    const TimeGrid& grid, const Bump& bump) {
  const Job market_only = market_of(job);
  const std::vector<int> assets = sorted_assets(trade.contract);
  Builder builder(grid.steps());
  TracedMarket market(builder, market_only, assets, grid);
  const Tracing tracing{builder, market_only, grid, market};
  BumpedMarkets markets(tracing, assets);
  const double earliness = first_date / grid.times[point];
  std::vector<Value> prices;
  for (const double multiple : spots_to_try(earliness)) {
    Tracing bumped = markets.tracing_with({{bump.input, multiple * bump.size}});
    const Value price = prices.emplace_back(trace_price(bumped, trade.contract));
    bumped.first_observed_step = point - 1;
    builder.output(price);
    builder.output(trace_price(bumped, trade.contract) - price);
  }
  const int second_difference = builder.output(prices[1] + prices[2] - 2 * prices[0]);
  const PilotSample sample = run_pilot(builder);
  const double beside_bend = kIdleBend * earliness * mean_distance(sample[second_difference], 0);
  for (int output = 0; output < second_difference; output += 2) {
    const std::vector<double> values = sorted_finite(sample[output]);
    if (values.empty()) return false;
    const double spread = mean_distance(values, values[values.size() / 2]);
    const double change = mean_distance(sample[output + 1], 0);
    if (!(change < kIdleChange * first_date / last_date * spread && change < beside_bend)) return false;
  }
  return true;
}

}  // namespace pathfold
