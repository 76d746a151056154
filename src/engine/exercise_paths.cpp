#include "engine/exercise_paths.hpp"

#include <algorithm>
#include <cmath>

#include "engine/traced_trade.hpp"

namespace pathfold {
namespace {

class PilotObserver final : public DecisionObserver {
 public:
  PilotObserver(Builder& builder, RecordedPaths& paths) : builder_(builder), paths_(paths) {}

  Value decide(Scene& /*scene*/, const Decision& decision) override {
    std::vector<Value> values{decision.offer.is_open, decision.amount, decision.flows_so_far};
    values.insert(values.end(), decision.regressors.begin(), decision.regressors.end());
    record_runs(builder_, decision, values, paths_.runs);
    paths_.regressors = static_cast<int>(decision.regressors.size());
    paths_.moves = static_cast<int>(decision.offer.exposures.size());
    return 0;
  }

 private:
  Builder& builder_;
  RecordedPaths& paths_;
};

// (spot + paid) / growth is a martingale: `paid` is the cash dividends so far, reinvested.
struct Carry {
  double growth = 1;
  double paid = 0;
};

Carry carry_until(const Job& job, const Underlying& asset, double time) {
  constexpr double kLeastKept = 1e-6;
  const auto growth_until = [&](double until) {
    return std::exp(job.rate.integral(until) - asset.dividend_yield.integral(until));
  };
  double kept = 1;
  double paid_today = 0;
  for (const Dividend& dividend : asset.dividends) {
    if (dividend.time > time + kSameTime) break;
    kept = std::max(kept * (1 - dividend.fraction), kLeastKept);
    paid_today += dividend.amount / (kept * growth_until(dividend.time));
  }
  const double growth = kept * growth_until(time);
  return {growth, paid_today * growth};
}

// Holds each decision's exposures until the next one, where it records their moves: their gains beyond the forward.
class TrainingObserver final : public DecisionObserver {
 public:
  TrainingObserver(Builder& builder, const Job& job, Contract& contract, RecordedPaths& paths)
      : builder_(builder), job_(job), assets_(contract.assets), paths_(paths) {
    if (paths.moves == 0) return;
    const std::vector<double> zeros(assets_.size());
    martingale_ = contract.variable(zeros);
    for (int move = 0; move < paths.moves; ++move) held_.push_back(contract.variable(zeros));
    double end = 0;
    for (const Event& event : contract.events) end = std::max(end, event.times.empty() ? 0 : event.times.back());
    contract.on({end}, [this, end](Scene& scene) {
      for (const Value& move : moves_until(scene, {end})) last_moves_.push_back(builder_.output(move));
    });
  }

  Value decide(Scene& scene, const Decision& decision) override {
    const Value stretch = decision.squashed[0].stretch;
    const Value is_alive = decision.offer.is_alive;
    std::vector<Value> values{is_alive * reciprocal(stretch),
                              decision.flows_so_far + select(decision.has_choice, decision.amount, 0),
                              select(decision.has_choice, stretch, 0), !decision.has_choice};
    for (const Squashed& squashed : decision.squashed) values.push_back(squashed.u);
    if (paths_.moves > 0) {
      std::ranges::copy(moves_until(scene, decision.occasions.event->times), std::back_inserter(values));
      // Far out of the money a path has next to nothing to hedge, while its spot may move by any amount. The least
      // error of a hedge's coefficient would then swamp its value.
      constexpr double kFarStretch = 4;
      const Value share = is_alive * select(decision.has_choice, 1, min(kFarStretch * reciprocal(stretch), 1));
      for (int move = 0; move < paths_.moves; ++move) scene[held_[move]] = share * decision.offer.exposures[move];
    }
    record_runs(builder_, decision, values, paths_.runs);
    return 0;
  }

  // Gives each run the moves that follow it, in place of those that led to it.
  void pass_moves_back() {
    std::vector<int> following = last_moves_;
    for (auto run = paths_.runs.rbegin(); run != paths_.runs.rend(); ++run) {
      std::swap_ranges(following.begin(), following.end(), run->outputs.end() - std::ssize(following));
    }
  }

 private:
  // `times` are those of the scene's event.
  std::vector<Value> moves_until(Scene& scene, const std::vector<double>& times) {
    std::vector<Value> growths;
    std::vector<Value> dividends;
    for (const int asset : assets_) {
      std::vector<double> growth;
      std::vector<double> paid;
      for (const double time : times) {
        const Carry carry = carry_until(job_, job_.assets[asset].underlying, std::max(time, 0.0));
        growth.push_back(carry.growth);
        paid.push_back(carry.paid);
      }
      growths.push_back(scene.per_date(growth));
      dividends.push_back(scene.per_date(paid));
    }
    const Value growth = concat(growths);
    const Value paid = concat(dividends);
    // Paths start from the live spot, not from the day's fixing.
    const Value spot = select(scene.time() > 0, scene.spot(), scene.spot_today());
    const Value gap = spot - max(scene[martingale_] * growth - paid, 0);
    // Between two decisions of one date it is rounding alone. That has no mean of zero, and a fit would scale it up.
    constexpr double kRoundingShare = 1e-6;
    const Value surprise = select(abs(gap) > kRoundingShare * (abs(spot) + paid), gap, 0);
    scene[martingale_] = (spot + paid) * (1 / growth);
    std::vector<Value> moves;
    for (const Variable held : held_) moves.push_back(reduce(Op::add, scene[held] * surprise));
    return moves;
  }

  Builder& builder_;
  const Job& job_;
  std::vector<int> assets_;
  RecordedPaths& paths_;
  Variable martingale_;
  std::vector<Variable> held_;
  std::vector<int> last_moves_;
};

// The last outputs follow those of the dates. As literals, their numbers would give each count of dates its own kernel.
Program with_output_numbers_as_data(Program program) {
  const auto append = [&](const Node& node) {
    program.nodes.push_back(node);
    return static_cast<int>(program.nodes.size()) - 1;
  };
  for (int& index : program.final_tallies) {
    Node tally = program.nodes[index];
    program.data.push_back({program.nodes[tally.args[2]].literal});
    tally.args[2] =
        append({.op = Op::parameter, .varies = Varies::by_job, .detail = static_cast<int>(program.data.size()) - 1});
    index = append(tally);
  }
  return program;
}

}  // namespace

int trace_observed(Builder& builder, const Job& job, const TimeGrid& grid, Trade trade, DecisionObserver& observer) {
  for (const std::size_t event : trade.contract.exercise.correcting_events) {
    trade.contract.events[event].body = [](Scene& /*scene*/) {};
  }
  TracedMarket market(builder, job, assets_in_use(job), grid);
  std::vector<Problem> problems;
  const TracedTrade traced = trace_trade({builder, job, grid, market, &observer}, trade, problems);
  if (!problems.empty()) throw InputError(std::move(problems));
  return traced.outputs.price;
}

RecordedPaths trace_pilot(const Job& job, const TimeGrid& grid) {
  const Trade& trade = job.trades.at(0);
  RecordedPaths paths;
  Builder builder(grid.steps());
  PilotObserver observer(builder, paths);
  paths.value = trace_observed(builder, job, grid, trade, observer);
  sort_runs(paths.runs);
  const auto grows_at_carry = [&](int asset) { return job.assets[asset].model->grows_at_carry(); };
  if (!std::ranges::all_of(trade.contract.assets, grows_at_carry) || grid.steps() == 0) paths.moves = 0;
  paths.kernel = lower(std::move(builder).finish());
  return paths;
}

RecordedPaths trace_training(const Job& job, const TimeGrid& grid, const RecordedPaths& pilot,
                             const ExercisePolicy& policy) {
  Trade trade = job.trades.at(0);
  trade.contract.exercise.policy = policy;
  RecordedPaths paths{.regressors = pilot.regressors, .moves = pilot.moves};
  Builder builder(grid.steps());
  TrainingObserver observer(builder, job, trade.contract, paths);
  paths.value = trace_observed(builder, job, grid, trade, observer);
  sort_runs(paths.runs);
  observer.pass_moves_back();
  paths.kernel = lower(with_output_numbers_as_data(std::move(builder).finish()));
  return paths;
}

}  // namespace pathfold
