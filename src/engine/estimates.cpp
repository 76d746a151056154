#include "engine/estimates.hpp"
#include "risk/projected_estimate.hpp"
#include "variance/sampling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace pathfold {

Estimate times_quantity(Estimate unit, double quantity) {
  const auto [low, high] = std::minmax({unit.low * quantity, unit.high * quantity});
  return {.mean = unit.mean * quantity,
          .std_error = unit.std_error * std::abs(quantity),
          .low = low,
          .high = high,
          .std_dev = unit.std_dev * std::abs(quantity),
          .skewness = quantity < 0 ? -unit.skewness : unit.skewness,
          .excess_kurtosis = unit.excess_kurtosis};
}

Estimates::Estimates(const Job& job, const Plan& plan, const Accumulators& accumulators, u64 paths)
    : job_(job), plan_(plan), outputs_(job, accumulators, paths), paths_(paths) {
  for (std::size_t i = 0; i < plan.trades.size(); ++i) outputs_.require_summable(job.trades[i].id, plan.trades[i]);
  if (plan.portfolio) outputs_.require_summable(*plan.portfolio, "the value of the portfolio");
  for (const auto& [name, output] : plan.netting_sets) {
    outputs_.require_summable(output, fmt::format("the value of netting set '{}'", name));
  }
}

Estimate Estimates::portfolio() const {
  return plan_.portfolio ? outputs_.of(*plan_.portfolio)
                         : times_quantity(outputs_.of(plan_.trades[0].price), job_.trades[0].quantity);
}

std::vector<Estimate> Estimates::prices() const {
  std::vector<Estimate> prices;
  for (const PlannedTrade& trade : plan_.trades) prices.push_back(outputs_.of(trade.price));
  return prices;
}

ConvergencePoint Estimates::convergence_point() const {
  const Estimate total = portfolio();
  ConvergencePoint point{.paths = paths_, .portfolio_price = total.mean, .portfolio_std_error = total.std_error};
  for (const PlannedTrade& trade : plan_.trades) {
    const Estimate price = outputs_.of(trade.price);
    point.prices.push_back(price.mean);
    point.std_errors.push_back(price.std_error);
  }
  return point;
}

std::vector<TradeResult> Estimates::trades() const {
  UnseenCrossings crossings(samples());
  return trades_with(crossings);
}

std::vector<TradeResult> Estimates::trades_with(UnseenCrossings& crossings) const {
  std::vector<TradeResult> results;
  for (std::size_t i = 0; i < plan_.trades.size(); ++i) {
    const Trade& trade = job_.trades[i];
    results.push_back(
        {.id = trade.id, .type = trade.type, .quantity = trade.quantity, .netting_set = trade.netting_set});
    outputs_.fill(results.back(), plan_.trades[i]);
    for (std::size_t k = 0; k < plan_.trades[i].greeks.size(); ++k)
      crossings.allow_for(results.back(), results.back().greeks[k], plan_.trades[i].greeks[k].crossing);
  }
  return results;
}

std::vector<GreekResult> Estimates::portfolio_greeks() const {
  UnseenCrossings crossings(samples());
  trades_with(crossings);
  std::vector<GreekResult> greeks;
  for (const PlannedGreek& greek : plan_.portfolio ? plan_.portfolio_greeks : plan_.trades[0].greeks) {
    GreekResult& total = greeks.emplace_back(outputs_.of(greek));
    if (!plan_.portfolio) total.value = times_quantity(total.value, job_.trades[0].quantity);
    crossings.allow_for(total);
  }
  return greeks;
}

std::vector<NettingSetResult> Estimates::netting_sets() const {
  std::vector<NettingSetResult> sets;
  for (const auto& [name, output] : plan_.netting_sets) sets.push_back({name, outputs_.of(output)});
  return sets;
}

void OutputReader::fill(TradeResult& result, const PlannedTrade& planned, int first_output) const {
  result.price = of(first_output + planned.price);
  for (const auto& [name, output] : planned.reports) result.outputs.push_back({name, of(first_output + output)});
  for (const PlannedGreek& greek : planned.greeks) result.greeks.push_back(of(greek, first_output));
  for (const PlannedFlow& flow : planned.flows) {
    const Estimate present_value = of(first_output + flow.output);
    result.cash_flows.push_back({.fixing_time = flow.fixing_time,
                                 .payment_time = flow.payment_time,
                                 .fixing_date = job_.clock.date_text(flow.fixing_time).value_or(""),
                                 .payment_date = job_.clock.date_text(flow.payment_time).value_or(""),
                                 .discount_factor = flow.discount_factor,
                                 .amount = present_value.mean / flow.discount_factor,
                                 .std_error = present_value.std_error / flow.discount_factor});
  }
}

void OutputReader::require_summable(const std::string& id, const PlannedTrade& planned, int first_output) const {
  const auto check = [&](int output, std::string_view what) {
    if (is_summable(accumulators_.sums, first_output + output)) return;
    require_summable(first_output + output, fmt::format("{} of trade '{}'", what, id));
  };
  check(planned.price, "the value");
  for (const auto& [name, output] : planned.reports) check(output, fmt::format("the output '{}'", name));
  for (const PlannedFlow& flow : planned.flows) check(flow.output, "a cash flow");
  for (const PlannedGreek& greek : planned.greeks) check(greek.output, greek.name);
}

Estimate OutputReader::of(int output) const {
  return estimate(accumulators_.sums, output, accumulators_.centring[output], paths_,
                  job_.simulation.variance.sampling);
}

GreekResult OutputReader::of(const PlannedGreek& greek, int first_output) const {
  return {std::make_shared<const GreekTitle>(GreekTitle{greek.name, greek.label, greek.method}),
          value_of(greek, first_output)};
}

Estimate OutputReader::value_of(const PlannedGreek& greek, int first_output, u64 chunk_paths) const {
  if (chunk_paths == 0) chunk_paths = accumulators_.chunk_paths;
  const int output = first_output + greek.output;
  const Sampling& sampling = job_.simulation.variance.sampling;
  Estimate value =
      times_quantity(greek.is_projected ? estimate_projected(accumulators_.sums, output, accumulators_.centring[output],
                                                             paths_, chunk_paths, sampling)
                                        : of(output),
                     greek.scale);
  // If no path has added anything, the next might.
  const double one_path = greek.one_path / static_cast<double>(paths_);
  if (value.std_error < 0.1 * one_path && std::abs(value.mean) <= 8 * value.std_error + 1e-6 * one_path) {
    value.std_error = one_path;
    value.low = value.mean - 3 * one_path;
    value.high = value.mean + 3 * one_path;
  }
  return value;
}

void OutputReader::require_summable(int output, const std::string& subject) const {
  if (is_summable(accumulators_.sums, output, job_.simulation.variance.sampling)) return;
  const bool is_single = job_.simulation.precision == Precision::single;
  throw RunError(
      fmt::format("{} is not a number, infinite or too large to sum on some of the first {} paths. Look for a "
                  "division by zero, a logarithm or root of a negative number, or a model that explodes{}",
                  subject, paths_, is_single ? "; double precision has a wider range" : ""));
}

}  // namespace pathfold
