#include "scenarios/value_at_risk.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "scenarios/requests.hpp"

namespace pathfold {

double scenarios_in_tail(std::size_t count, double confidence) {
  const double tail = static_cast<double>(count) * (1 - confidence);
  // 100 * (1 - 0.9) is a hair below 10.
  return std::abs(tail - std::round(tail)) < 1e-9 * tail ? std::round(tail) : tail;
}

TailRisk tail_risk(std::span<const ProfitAndLoss> scenarios, double confidence) {
  const double tail = scenarios_in_tail(scenarios.size(), confidence);
  const std::size_t whole = std::min(static_cast<std::size_t>(tail), scenarios.size() - 1);
  std::vector<std::size_t> order(scenarios.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + static_cast<std::ptrdiff_t>(whole) + 1, {},
                            [&](std::size_t i) { return std::pair(scenarios[i].value, i); });
  const ProfitAndLoss& at_edge = scenarios[order[whole]];
  TailRisk risk{.value_at_risk = 0 - at_edge.value,
                .value_at_risk_error = at_edge.std_error,
                .scenario = static_cast<i64>(order[whole])};
  for (std::size_t rank = 0; rank <= whole; ++rank) {
    const double weight = std::min(1.0, tail - static_cast<double>(rank)) / tail;
    risk.shortfall -= weight * scenarios[order[rank]].value;
    risk.shortfall_error += weight * scenarios[order[rank]].std_error;
  }
  return risk;
}

void add_tail_risk(ScenarioResults& results, std::span<const double> confidence) {
  std::vector<std::size_t> historical;
  for (std::size_t i = 0; i < results.scenarios.size(); ++i) {
    if (results.scenarios[i].kind == kHistorical) historical.push_back(i);
  }
  if (historical.empty()) return;
  results.confidence.assign(confidence.begin(), confidence.end());
  const auto add = [&](std::vector<TailRisk>& risks, const auto& in_scenario) {
    std::vector<ProfitAndLoss> outcomes(historical.size());
    std::ranges::transform(historical, outcomes.begin(), in_scenario);
    for (const double level : confidence) {
      TailRisk& risk = risks.emplace_back(tail_risk(outcomes, level));
      risk.scenario = static_cast<i64>(historical[risk.scenario]);
    }
  };
  add(results.portfolio_risk, [&](std::size_t scenario) { return results.scenarios[scenario].portfolio; });
  const std::size_t trades = results.trades.size() / results.scenarios.size();
  for (std::size_t trade = 0; trade < trades; ++trade)
    add(results.trade_risk, [&](std::size_t scenario) { return results.trades[scenario * trades + trade]; });
}

}  // namespace pathfold
