#include "book/book_results.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "book/book_greeks.hpp"
#include "book/solo_job.hpp"
#include "core/large_arrays.hpp"
#include "core/threads.hpp"
#include "engine/estimates.hpp"
#include "engine/rare_paths.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kTradesPerTask = 4096;

}  // namespace

void add_book_estimates(const Job& job, const BookPlan& plan, const BookLattice& lattice, Results& results) {
  const OutputReader outputs(job, results.accumulators, results.paths);
  for (const BookTrade& trade : plan.trades) {
    if (trade.first_output >= 0) outputs.require_summable(trade.id, trade.outputs, trade.first_output);
  }

  const bool has_pairs = job.simulation.variance.sampling.is_antithetic();
  const bool has_jumps =
      std::ranges::any_of(job.assets, [](const Asset& asset) { return asset.model->jump_intensity() > 0; });
  resize_large(results.trades, plan.trades.size());
  for_each_run(plan.trades.size(), kTradesPerTask, [&](std::size_t first, std::size_t end) {
    SoloJob solo(job);
    for (std::size_t i = first; i < end; ++i) {
      const BookTrade& trade = plan.trades[i];
      TradeResult& result = results.trades[i];
      if (trade.first_output < 0) {
        const Job& alone = solo.of(i);
        const auto place = std::ranges::lower_bound(plan.lattice_trades, i) - plan.lattice_trades.begin();
        result = lattice_result_of(alone.trades[0], lattice.values[place]);
        if (!lattice.greeks.empty()) result.greeks = lattice.greeks[place];
        continue;
      }
      result = {.id = trade.id, .type = trade.type, .quantity = trade.quantity};
      if (trade.total > 0) result.netting_set = plan.netting_sets[trade.total - 1];
      outputs.fill(result, trade.outputs, trade.first_output);
      if (!trade.is_random) continue;
      // No probe has looked for the paths that would pay it, or for the pairs that would not cancel.
      result.doubtful = static_cast<int>(result.price.std_dev == 0 && (result.price.mean == 0 || has_pairs));
      if (!has_jumps) continue;
      const Job& alone = solo.of(i);
      if (static_cast<double>(results.paths) < paths_for_jumps(alone, alone.trades[0])) result.doubtful = 1;
    }
  });

  add_book_greeks(job, plan, results);

  // A total's price is the sum of its trades' prices; the rounded totals along the paths give only its error.
  std::vector<long double> prices(1 + plan.netting_sets.size());
  for (std::size_t i = 0; i < plan.trades.size(); ++i) {
    const long double value = static_cast<long double>(plan.trades[i].quantity) * results.trades[i].price.mean;
    prices[0] += value;
    if (plan.trades[i].total > 0) prices[plan.trades[i].total] += value;
  }
  for (int total = 0; total < std::ssize(prices); ++total) {
    Estimate value = certain(0);
    if (results.paths > 0) {
      const int output = plan.program.first_total_output() + total;
      outputs.require_summable(output,
                               total == 0 ? "the value of the portfolio"
                                          : fmt::format("the value of netting set '{}'", plan.netting_sets[total - 1]));
      value = outputs.of(output);
      add_certain(value, -value.mean);
    }
    add_certain(value, static_cast<double>(prices[total]));
    if (total == 0) results.portfolio = value;
    if (total > 0) results.netting_sets.push_back({plan.netting_sets[total - 1], value});
  }
  if (!results.convergence.empty()) results.convergence.back().portfolio_price = results.portfolio.mean;
}

}  // namespace pathfold
