#include "engine/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "engine/exercise_run.hpp"
#include "engine/greeks.hpp"
#include "engine/lattice_trades.hpp"
#include "engine/plan_subject.hpp"
#include "engine/traced_trade.hpp"
#include "engine/variance_plan.hpp"
#include "exec/backend.hpp"
#include "variance/sampling.hpp"

namespace pathfold {
namespace {

// A chunk has about this many operations per path of a round, so that summing it is a small part of its cost.
constexpr double kChunkCost = 4096;
// Ten times what a weight of a projection costs, in operations.
constexpr double kWeightCost = 1000;
constexpr std::size_t kWeightsPerRow = 32;  // more would tie the chunks of common runs to their paths
constexpr double kMostAdjointRounds = 32;
constexpr double kFewestAdjointChunks = 32;
constexpr double kMaxSampledSpots = 1 << 25;
constexpr int kMaxOutputs = 1 << 20;

struct Total {
  std::string name;
  Value value;
  double magnitude = 0;
};

// It depends on the program alone, so that any number of paths, ranks and threads cuts the same chunks.
u64 chunk_paths_for(const Kernel& kernel) {
  return kRoundPaths *
         std::bit_floor(static_cast<u64>(std::clamp(kChunkCost / (cost_per_path(kernel) + 1), 1.0, 64.0)));
}

// The models take their factors first, so this program draws the paths that the priced one does.
Kernel trace_spots(const Job& job, const std::vector<int>& assets, const TimeGrid& grid) {
  const auto paths = static_cast<double>(std::min(job.simulation.sample_paths, job.simulation.paths));
  const double spots = paths * static_cast<double>(grid.times.size() * assets.size());
  if (spots > kMaxSampledSpots) {
    throw InputError(job.simulation.place,
                     fmt::format("sample_paths would store {:.0f} spots (paths x times x assets); "
                                 "expected at most {:.0f}",
                                 spots, kMaxSampledSpots));
  }
  Builder builder(grid.steps());
  TracedMarket market(builder, job, assets, grid);
  std::vector<int> steps(grid.steps());
  std::iota(steps.begin(), steps.end(), 0);
  for (const int& asset : assets) {
    builder.output(market.spot(Phase::today, {&asset, 1}));
    if (!steps.empty()) builder.output_on_steps(market.spot(Phase::step, {&asset, 1}), steps);
  }
  // Of an antithetic pair, this is the first path.
  const Sampling unpaired{.scrambles = job.simulation.variance.sampling.scrambles};
  return lower(with_sampling(std::move(builder).finish(), unpaired, grid.times, job.simulation.precision));
}

// Adds the outputs of the trades and their totals, and returns the prices.
std::vector<Value> trace_trades(const Tracing& tracing, Plan& plan) {
  Builder& builder = tracing.builder;
  const Job& job = tracing.job;
  std::vector<Problem> problems;
  std::vector<Value> prices;
  Total portfolio;
  std::vector<Total> netting_sets;
  for (const Trade& trade : job.trades) {
    TracedTrade traced = trace_trade(tracing, trade, problems);
    const auto add_to = [&, quantity = builder.parameter(trade.quantity)](Total& total) {
      total.value += quantity * traced.price;
      total.magnitude += std::abs(trade.quantity) * magnitude_of(job, trade);
    };
    prices.push_back(traced.price);
    add_to(portfolio);
    if (!trade.netting_set.empty()) {
      const auto known = std::ranges::find(netting_sets, trade.netting_set, &Total::name);
      add_to(known != netting_sets.end() ? *known : netting_sets.emplace_back(Total{trade.netting_set}));
    }
    plan.magnitudes.resize(builder.outputs(), magnitude_of(job, trade));
    plan.trades.push_back(std::move(traced.outputs));
  }
  if (builder.outputs() > kMaxOutputs) {
    problems.push_back(
        {job.simulation.place, fmt::format("the job has {} prices, outputs and cash flows; expected at most {}",
                                           builder.outputs(), kMaxOutputs)});
  }
  if (!problems.empty()) throw InputError(std::move(problems));
  const auto output_of = [&](const Total& total) {
    plan.magnitudes.push_back(total.magnitude);
    return builder.output(total.value);
  };
  if (job.trades.size() != 1) plan.portfolio = output_of(portfolio);
  for (const Total& total : netting_sets) plan.netting_sets.emplace_back(total.name, output_of(total));
  return prices;
}

// An adjoint's chunk is also a sample of its Greeks. So it is small, unless projecting it would then cost much.
u64 adjoint_chunk_paths_for(const Kernel& kernel, u64 samples) {
  const Projection& projection = *kernel.projection;
  const double cost =
      kWeightCost * static_cast<double>(projection.weights.size() + kWeightsPerRow * projection.outputs.size());
  const double rounds = std::min({cost / kRoundPaths / (cost_per_path(kernel) + 1), kMostAdjointRounds,
                                  static_cast<double>(samples) / kRoundPaths / kFewestAdjointChunks});
  return kRoundPaths * std::bit_floor(static_cast<u64>(std::max(rounds, 1.0)));
}

}  // namespace

double magnitude_of(const Job& job, const Trade& trade) {
  double largest = 0;
  for (const int asset : trade.contract.assets)
    largest = std::max(largest, std::abs(job.assets[asset].underlying.spot));
  return largest > 0 ? largest : 1;
}

Job job_without_greeks(Job job) {
  job.simulation.greeks.clear();
  return job;
}

Plan trace_plan(const Job& job) {
  const TimeGrid grid = make_time_grid(job);
  Plan plan{.times = grid.times, .exact = grid.exact, .assets = assets_in_use(job)};
  Builder builder(grid.steps());
  TracedMarket market(builder, job, plan.assets, grid);

  const std::vector<Value> prices = trace_trades({builder, job, grid, market}, plan);
  if (!job.simulation.greeks.empty() && needs_training(job)) {
    check_greeks(job, plan);  // the trained job is planned again
  } else if (!job.simulation.greeks.empty() && !is_lattice_only(job)) {
    const auto retrace = [](const Tracing& tracing) {
      Plan unused;
      return trace_trades(tracing, unused);
    };
    trace_greeks({builder, job, grid, market}, prices, retrace, plan);
  }

  plan.subject = std::make_shared<Subject>(finish_subject({builder, job, grid, market}, plan));
  plan.factors = plan.subject->program.factors;
  return plan;
}

Plan make_plan(const Job& job) {
  lattice_tasks_of(job);  // for its refusals
  Plan plan = trace_plan(job);
  if (!job.simulation.greeks.empty() && !needs_training(job) && !is_lattice_only(job))
    plan.without_greeks = std::make_shared<Plan>(make_plan(job_without_greeks(job)));
  plan.kernel = lower_as_sampled(job, plan.subject->program, plan);
  const Sampling& sampling = job.simulation.variance.sampling;
  // Each scramble is a sample of its own, so Sobol points need no number of chunks. A target may end a run early.
  const u64 fewest_paths = job.simulation.variance.target.is_set() ? 0 : job.simulation.paths;
  const u64 samples = sampling.is_sobol() ? kMaxPaths : fewest_paths / sampling.unit();
  plan.chunk_paths = sampling.unit() * (plan.kernel.projection ? adjoint_chunk_paths_for(plan.kernel, samples)
                                                               : chunk_paths_for(plan.for_prices().kernel));
  if (job.simulation.sample_paths > 0) plan.spots = trace_spots(job, plan.assets, {plan.times, plan.exact});
  return plan;
}

}  // namespace pathfold
