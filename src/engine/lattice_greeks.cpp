#include "engine/lattice_greeks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/threads.hpp"
#include "engine/greek_bumps.hpp"
#include "engine/greek_results.hpp"
#include "engine/lattice_trades.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kTreeWaveTrades = 4096;
constexpr std::size_t kTreeRunTrades = 64;
// Of the last forward. A tree's error is not quite smooth in its inputs, so a bump must not be tiny.
constexpr double kTreeForwardBump = 1e-3;

struct TreeGreek {
  GreekTitle title;
  double LatticeValue::*figure = nullptr;  // if the trade's own tree shows it
  std::vector<double> weights;             // or else of as many bumped prices, less the trade's
};

struct BumpedTrees {
  std::string id;
  std::vector<TreeGreek> greeks;
  std::vector<LatticeTask> tasks;
};

BumpedTrees bump_trees(const Job& job, const Trade& trade) {
  using Of = MarketInput::Of;
  const Job market{job.simulation,
                   job.clock,
                   trade.own_market ? trade.own_market->rate : job.rate,
                   {1, 0.0},
                   {lattice_asset_of(job, trade)}};
  const LatticeTask unbumped = lattice_task_of(job, trade);
  const TimeGrid grid{{0}};
  BumpedTrees trees{trade.id};
  const auto add = [&](const GreekLabel& label, double LatticeValue::*figure) -> TreeGreek& {
    return trees.greeks.emplace_back(
        TreeGreek{{name_of(label, job.clock), label, figure != nullptr ? "lattice" : "bumped_lattice"}, figure});
  };
  for (const MarketInput& input : market_inputs(market, std::array{0}, grid)) {
    if (input.of == Of::spot) {
      if (asks_for(job.simulation, "delta")) add(input.label, &LatticeValue::delta);
      if (asks_for(job.simulation, "gamma")) add({"gamma", input.label.asset}, &LatticeValue::gamma);
      continue;
    }
    TreeGreek& greek = add(input.label, input.of == Of::time ? &LatticeValue::theta : nullptr);
    if (greek.figure != nullptr) continue;
    const bool is_rate = input.of == Of::rate || input.of == Of::dividend_yield;
    const Difference difference = Difference::first(
        is_rate ? Bump{&input, kTreeForwardBump / std::max({1.0, unbumped.payment, input.index ? input.label.time : 0})}
                : TradeBumps(market, trade, grid).of(input));
    for (const auto& [shifts, weight] : difference.terms) {
      MovedJob moved{market, grid};
      moved.shift(input, shifts[0].second);
      trees.tasks.push_back(
          make_lattice_task(*trade.lattice, moved.job.assets[0], moved.job.rate, job.clock, trade.place));
      trees.tasks.back().steps = unbumped.steps;
      greek.weights.push_back(weight * difference.scale);
    }
  }
  return trees;
}

// Takes the trade's bumped values from the front of `bumped`.
std::vector<GreekResult> read_trees(BumpedTrees& trees, const LatticeValue& own, std::span<const LatticeValue>& bumped,
                                    GreekTitles& titles) {
  std::vector<GreekResult> results;
  results.reserve(trees.greeks.size());
  for (TreeGreek& greek : trees.greeks) {
    double value = greek.figure != nullptr ? own.*greek.figure : 0;
    for (std::size_t i = 0; i < greek.weights.size(); ++i) value += greek.weights[i] * (bumped[i].price - own.price);
    bumped = bumped.subspan(greek.weights.size());
    results.push_back({titles.of(std::move(greek.title)), lattice_figure(value, trees.id)});
  }
  return results;
}

}  // namespace

GreeksByTrade lattice_greeks(const Job& job, std::size_t count, const std::function<Trade(std::size_t)>& trade_at,
                             std::span<const LatticeValue> values, Backend& backend, Communicator& ranks) {
  GreeksByTrade greeks;
  GreekTitles titles;
  for (std::size_t first = 0; first < count && !job.simulation.greeks.empty(); first += kTreeWaveTrades) {
    std::vector<BumpedTrees> wave(std::min(count - first, kTreeWaveTrades));
    for_each_run(wave.size(), kTreeRunTrades, [&](std::size_t i, std::size_t end) {
      for (; i < end; ++i) wave[i] = bump_trees(job, trade_at(first + i));
    });
    std::vector<LatticeTask> tasks;
    for (BumpedTrees& trees : wave) std::ranges::move(trees.tasks, std::back_inserter(tasks));
    const std::vector<LatticeValue> bumped =
        tasks.empty() ? std::vector<LatticeValue>() : price_on_lattice(tasks, lattice_precision(job), backend, ranks);
    std::span<const LatticeValue> rest = bumped;
    for (std::size_t i = 0; i < wave.size() && ranks.is_root(); ++i)
      greeks.push_back(read_trees(wave[i], values[first + i], rest, titles));
  }
  return greeks;
}

}  // namespace pathfold
