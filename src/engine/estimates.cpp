#include "engine/estimates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace pathfold {
namespace {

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

}  // namespace

Estimates::Estimates(const Job& job, const Plan& plan, const Accumulators& accumulators, u64 paths)
    : job_(job), plan_(plan), accumulators_(accumulators), paths_(paths) {
  for (std::size_t i = 0; i < plan.trades.size(); ++i) {
    const std::string trade = fmt::format("trade '{}'", job.trades[i].id);
    require_summable(plan.trades[i].price, "the value of " + trade);
    for (const auto& [name, output] : plan.trades[i].reports) {
      require_summable(output, fmt::format("the output '{}' of {}", name, trade));
    }
    for (const PlannedFlow& flow : plan.trades[i].flows) require_summable(flow.output, "a cash flow of " + trade);
  }
  if (plan.portfolio) require_summable(*plan.portfolio, "the value of the portfolio");
}

Estimate Estimates::portfolio() const {
  return plan_.portfolio ? of(*plan_.portfolio) : times_quantity(of(plan_.trades[0].price), job_.trades[0].quantity);
}

ConvergencePoint Estimates::convergence_point() const {
  const Estimate total = portfolio();
  ConvergencePoint point{.paths = paths_, .portfolio_price = total.mean, .portfolio_std_error = total.std_error};
  for (const PlannedTrade& trade : plan_.trades) {
    const Estimate price = of(trade.price);
    point.prices.push_back(price.mean);
    point.std_errors.push_back(price.std_error);
  }
  return point;
}

std::vector<TradeResult> Estimates::trades() const {
  std::vector<TradeResult> results;
  for (std::size_t i = 0; i < plan_.trades.size(); ++i) {
    const Trade& trade = job_.trades[i];
    const PlannedTrade& planned = plan_.trades[i];
    TradeResult result{.id = trade.id, .type = trade.type, .quantity = trade.quantity, .price = of(planned.price)};
    for (const auto& [name, output] : planned.reports) result.outputs.push_back({name, of(output)});
    for (const PlannedFlow& flow : planned.flows) {
      const double discount = std::exp(-job_.rate.integral(std::max(flow.payment_time, 0.0)));
      const Estimate present_value = of(flow.output);
      result.cash_flows.push_back({.fixing_time = flow.fixing_time,
                                   .payment_time = flow.payment_time,
                                   .fixing_date = job_.clock.date_text(flow.fixing_time).value_or(""),
                                   .payment_date = job_.clock.date_text(flow.payment_time).value_or(""),
                                   .discount_factor = discount,
                                   .amount = present_value.mean / discount,
                                   .std_error = present_value.std_error / discount});
    }
    results.push_back(std::move(result));
  }
  return results;
}

Estimate Estimates::of(int output) const {
  return estimate(accumulators_.sums, output, accumulators_.centring[output], paths_);
}

void Estimates::require_summable(int output, const std::string& subject) const {
  if (is_summable(accumulators_.sums, output)) return;
  const bool is_single = job_.simulation.precision == Precision::single;
  throw RunError(
      fmt::format("{} is not a number, infinite or too large to sum on some of the first {} paths. Look for a "
                  "division by zero, a logarithm or root of a negative number, or a model that explodes{}",
                  subject, paths_, is_single ? "; double precision has a wider range" : ""));
}

}  // namespace pathfold
