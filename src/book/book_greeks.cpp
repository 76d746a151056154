#include "book/book_greeks.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "book/greek_groups.hpp"
#include "core/threads.hpp"
#include "engine/estimates.hpp"
#include "engine/greek_results.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kGreekTradesPerRun = 1024;

void add_trade_greeks(const Job& job, const BookGreeks& greeks, Results& results) {
  const OutputReader outputs(job, results.accumulators, results.paths);
  for (std::size_t i = 0; i < results.trades.size(); ++i) {
    for (const BookGreek& greek : greeks.of_trades[i]) {
      if (is_summable(results.accumulators.sums, greek.output)) continue;
      outputs.require_summable(greek.output, fmt::format("{} of trade '{}'", greek.title->name, results.trades[i].id));
    }
  }
  for_each_run(results.trades.size(), kGreekTradesPerRun, [&](std::size_t i, std::size_t end) {
    for (; i < end; ++i) {
      results.trades[i].greeks.reserve(greeks.of_trades[i].size());
      for (const BookGreek& greek : greeks.of_trades[i]) {
        const PlannedGreek planned{
            .scale = greek.scale, .is_projected = greek.projected_chunk > 0, .one_path = greek.one_path};
        results.trades[i].greeks.push_back(
            {greek.title, outputs.value_of(planned, greek.output, greek.projected_chunk)});
      }
    }
  });
}

// What the trades alone say of the error of each name: exact for one, and a bound for more.
std::vector<GreekResult> errors_added_up(const BookGreeks& greeks, const Results& results) {
  constexpr double kNoFigure = std::numeric_limits<double>::quiet_NaN();
  std::vector<GreekResult> sums(greeks.names.size());
  for (std::size_t i = 0; i < results.trades.size(); ++i) {
    for (std::size_t k = 0; k < greeks.of_trades[i].size(); ++k) {
      const GreekResult& own = results.trades[i].greeks[k];
      const Estimate part = times_quantity(own.value, results.trades[i].quantity);
      auto& [title, sum] = sums[greeks.of_trades[i][k].name];
      sum = !title ? part
                   : Estimate{sum.mean + part.mean,
                              sum.std_error + part.std_error,
                              sum.low + part.low,
                              sum.high + part.high,
                              kNoFigure,
                              kNoFigure,
                              kNoFigure};
      if (!title) title = own.title;
    }
  }
  return sums;
}

void allow_for_unseen_crossings(const Job& job, const BookGreeks& greeks, Results& results) {
  UnseenCrossings crossings(results.paths / job.simulation.variance.sampling.paths_per_sample);
  for (std::size_t i = 0; i < results.trades.size(); ++i) {
    for (std::size_t k = 0; k < greeks.of_trades[i].size(); ++k)
      crossings.allow_for(results.trades[i], results.trades[i].greeks[k], greeks.of_trades[i][k].crossing);
  }
  for (GreekResult& total : results.portfolio_greeks) crossings.allow_for(total);
}

}  // namespace

void add_book_greeks(const Job& job, const BookPlan& plan, Results& results) {
  if (plan.greeks) add_trade_greeks(job, *plan.greeks, results);
  GreekTotals totals(results.portfolio_greeks);
  for (const TradeResult& trade : results.trades) totals.add(trade);
  if (!plan.greeks) return;

  // As with prices, a total's value is the sum of its trades', and the totals along the paths give only its error.
  const BookGreeks& greeks = *plan.greeks;
  const Accumulators& accumulators = results.accumulators;
  const OutputReader outputs(job, accumulators, results.paths);
  const JointSums joint(greeks.first_joint_output, job.simulation.variance.sampling);
  const std::vector<double> units = joint_units(plan, accumulators.centring);
  std::vector<GreekResult> errors = errors_added_up(greeks, results);
  for (std::size_t i = 0; i < errors.size(); ++i) {
    const GreekName& name = greeks.names[i];
    auto& [title, error] = errors[i];
    const int output = plan.program.first_total_output() + name.total;
    if (name.total > 0) outputs.require_summable(output, title->name + " of the portfolio");
    if (name.joint >= 0) {
      const std::optional<Estimate> found = joint.error_of(accumulators.sums, name.joint);
      // Where no path has added anything, the trades' errors say what the next might.
      if (found && (found->std_error > 0 || name.one_path == 0)) error = times_quantity(*found, units[name.joint]);
    } else if (name.total > 0) {
      error = outputs.value_of({.one_path = name.one_path}, output);
    }
    Estimate& total = totals.named(title->name).value;
    add_certain(error, -error.mean);
    add_certain(error, total.mean);
    total = error;
  }
  allow_for_unseen_crossings(job, greeks, results);
}

}  // namespace pathfold
