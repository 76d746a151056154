#include "book/repriced_rows.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace pathfold {
namespace {

struct TotalParts {
  long double price = 0;
  // Sums of the first run's errors, each times the size of its quantity.
  double kept_errors = 0;
  double replaced_errors = 0;
  double second_error = 0;
  bool has_changed = false;
};

// The first run's total holds the noise of the replaced rows, which may have hidden some of the others'. So what is
// left of its error is known only by two bounds. They are close where those rows were a small part of it, or most.
void restate(Estimate& total, const TotalParts& parts, double quantile) {
  if (!parts.has_changed) return;
  const double kept = std::min(total.std_error + parts.replaced_errors, parts.kept_errors);
  total.mean = static_cast<double>(parts.price);
  total.std_error = std::hypot(kept, parts.second_error);
  total.low = total.mean - quantile * total.std_error;
  total.high = total.mean + quantile * total.std_error;
}

void restate_greeks(Results& results, std::span<const std::size_t> rows, const Results& second, double quantile) {
  std::unordered_map<std::string_view, TotalParts> totals;
  for (std::size_t row = 0, next = 0; row < results.trades.size(); ++row) {
    const TradeResult& trade = results.trades[row];
    const bool is_replaced = next < rows.size() && rows[next] == row;
    for (const GreekResult& greek : trade.greeks) {
      TotalParts& total = totals[greek.name()];
      (is_replaced ? total.replaced_errors : total.kept_errors) += std::abs(trade.quantity) * greek.value.std_error;
      total.has_changed |= is_replaced;
    }
    for (const GreekResult& greek : (is_replaced ? second.trades[next++] : trade).greeks)
      totals[greek.name()].price += static_cast<long double>(trade.quantity) * greek.value.mean;
  }
  for (const GreekResult& greek : second.portfolio_greeks) totals[greek.name()].second_error = greek.value.std_error;
  for (GreekResult& greek : results.portfolio_greeks) restate(greek.value, totals[greek.name()], quantile);
}

}  // namespace

void replace_rows(Results& results, const BookPlan& plan, std::span<const std::size_t> rows, Results second) {
  const double quantile =
      student_quantile_975(second.sampling.is_sobol() ? second.sampling.scrambles - 1 : second.paths - 1);
  restate_greeks(results, rows, second, quantile);
  std::vector<TotalParts> totals(plan.program.totals);
  for (std::size_t row = 0, next = 0; row < results.trades.size(); ++row) {
    TradeResult& trade = results.trades[row];
    const double error = std::abs(trade.quantity) * trade.price.std_error;
    const bool is_replaced = next < rows.size() && rows[next] == row;
    if (is_replaced) trade = std::move(second.trades[next++]);
    for (int total = 0; total <= plan.trades[row].total; total += std::max(plan.trades[row].total, 1)) {
      totals[total].price += static_cast<long double>(trade.quantity) * trade.price.mean;
      (is_replaced ? totals[total].replaced_errors : totals[total].kept_errors) += error;
      totals[total].has_changed |= is_replaced;
    }
  }

  totals[0].second_error = second.portfolio.std_error;
  restate(results.portfolio, totals[0], quantile);
  std::unordered_map<std::string_view, double> second_errors;
  for (const NettingSetResult& set : second.netting_sets) second_errors[set.name] = set.value.std_error;
  for (std::size_t i = 0; i < results.netting_sets.size(); ++i) {
    totals[i + 1].second_error = second_errors[results.netting_sets[i].name];
    restate(results.netting_sets[i].value, totals[i + 1], quantile);
  }
  results.convergence.back().portfolio_price = results.portfolio.mean;
  results.convergence.back().portfolio_std_error = results.portfolio.std_error;
  results.simulate_seconds += second.simulate_seconds;
}

}  // namespace pathfold
