#include "engine/lattice_trades.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/stopwatch.hpp"
#include "engine/greek_results.hpp"
#include "engine/lattice_greeks.hpp"

namespace pathfold {

const Asset& lattice_asset_of(const Job& job, const Trade& trade) {
  return trade.own_market ? trade.own_market->assets.front() : job.assets.at(trade.lattice->asset);
}

LatticeTask lattice_task_of(const Job& job, const Trade& trade) {
  return make_lattice_task(*trade.lattice, lattice_asset_of(job, trade),
                           trade.own_market ? trade.own_market->rate : job.rate, job.clock, trade.place);
}

Precision lattice_precision(const Job& job) {
  return job.simulation.greeks.empty() ? job.simulation.precision : Precision::double_;
}

Estimate lattice_figure(double figure, const std::string& id) {
  if (std::isfinite(figure)) return certain(figure);
  throw RunError(fmt::format(
      "the value of trade '{}' is not a number or infinite. Look for a rate, yield or spot that is far too large", id));
}

TradeResult lattice_result_of(const Trade& trade, const LatticeValue& value) {
  return {.id = trade.id,
          .type = trade.type,
          .quantity = trade.quantity,
          .price = lattice_figure(value.price, trade.id),
          .netting_set = trade.netting_set,
          .bias = value.bias};
}

Estimate certain(double value) {
  constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  return {.mean = value, .low = value, .high = value, .skewness = kNone, .excess_kurtosis = kNone};
}

void add_certain(Estimate& total, double amount) {
  total.mean += amount;
  total.low += amount;
  total.high += amount;
}

std::vector<LatticeTask> lattice_tasks_of(const Job& job) {
  std::vector<LatticeTask> tasks;
  std::vector<Problem> problems;
  for (const Trade& trade : job.trades) {
    try {
      if (trade.lattice) tasks.push_back(lattice_task_of(job, trade));
    } catch (const InputError& error) {
      problems.push_back(error.problems().front());
    }
  }
  if (!problems.empty()) throw InputError(std::move(problems));
  return tasks;
}

bool is_lattice_only(const Job& job) {
  return !job.book && std::ranges::all_of(job.trades, [](const Trade& trade) { return trade.lattice != nullptr; });
}

LatticeTrades::LatticeTrades(const Job& job, Backend& backend, Communicator& ranks) : job_(job) {
  const std::vector<LatticeTask> tasks = lattice_tasks_of(job);
  if (tasks.empty()) return;
  const Stopwatch pricing;
  const std::vector<LatticeValue> values = price_on_lattice(tasks, lattice_precision(job), backend, ranks);
  std::vector<std::size_t> seats;
  for (std::size_t i = 0; i < job.trades.size(); ++i) {
    if (job.trades[i].lattice) seats.push_back(i);
  }
  GreeksByTrade greeks = lattice_greeks(
      job, seats.size(), [&](std::size_t i) { return job.trades[seats[i]]; }, values, backend, ranks);
  seconds_ = pricing.seconds();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Trade& trade = job.trades[seats[i]];
    priced_.emplace_back(seats[i], lattice_result_of(trade, values[i]));
    if (!greeks.empty()) priced_.back().second.greeks = std::move(greeks[i]);
    total_ += trade.quantity * values[i].price;
  }
}

Estimate LatticeTrades::added_to(Estimate portfolio) const {
  add_certain(portfolio, total_);
  return portfolio;
}

void LatticeTrades::add_to(Results& results) const {
  if (results.trades.empty()) {
    results.trades.resize(job_.trades.size());
    results.portfolio = certain(0);
  }
  results.portfolio = added_to(results.portfolio);
  results.simulate_seconds += seconds_;
  for (ConvergencePoint& point : results.convergence) point.portfolio_price += total_;
  GreekTotals greeks(results.portfolio_greeks);
  for (const auto& [index, trade] : priced_) {
    results.trades[index] = trade;
    greeks.add(trade);
    for (ConvergencePoint& point : results.convergence) {
      if (!point.prices.empty()) point.prices[index] = trade.price.mean;
    }
    if (trade.netting_set.empty()) continue;
    auto set = std::ranges::find(results.netting_sets, trade.netting_set, &NettingSetResult::name);
    if (set == results.netting_sets.end()) set = results.netting_sets.insert(set, {trade.netting_set, certain(0)});
    add_certain(set->value, trade.quantity * trade.price.mean);
  }
}

}  // namespace pathfold
