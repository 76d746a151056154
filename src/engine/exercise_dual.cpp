// An inner path repeats the draws of an outer one up to a decision, declines it, and then follows the policy on draws
// of its own. Each picks its fork at random, so one kernel and one launch serve thousands of forks.
#include "engine/exercise_dual.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "engine/exercise_paths.hpp"

namespace pathfold {
namespace {

// Single precision must hold every index of a batch's tables.
constexpr u64 kMostTableEntries = u64{1} << 24;
constexpr u64 kBatchInnerPaths = u64{1} << 22;
constexpr u64 kBatchDraws = u64{1} << 18;

enum OuterOutput : u32 { kOuterHasChoice, kOuterIsTaken, kOuterStopValue };

std::vector<int> every_step(const TimeGrid& grid) {
  std::vector<int> steps(grid.steps());
  std::iota(steps.begin(), steps.end(), 0);
  return steps;
}

// Records the draws and the decisions of paths that never exercise.
class OuterPaths final : public DecisionObserver {
 public:
  OuterPaths(const Job& job, const TimeGrid& grid, const Trade& trade) : builder_(grid.steps()) {
    builder_.filter_draws([&, steps = every_step(grid)](Value drawn, int /*first_factor*/) {
      for (int i = 0; i < drawn.width(); ++i) draws.push_back(builder_.output_on_steps(element(drawn, i), steps));
      return drawn;
    });
    trace_observed(builder_, job, grid, trade, *this);
    sort_runs(runs);
    kernel = lower(std::move(builder_).finish());
  }

  Value decide(Scene& /*scene*/, const Decision& decision) override {
    record_runs(builder_, decision, {decision.has_choice, decision.is_taken, decision.flows_so_far + decision.amount},
                runs);
    return 0;
  }

  Kernel kernel;
  std::vector<DecisionRun> runs;
  std::vector<int> draws;  // by factor, the output of the first step

 private:
  Builder builder_;
};

// The tables of one batch. They have one size in all batches, which so share their code.
struct Forks {
  std::vector<double> draws;       // [outer path][step][factor]
  std::vector<double> first_draw;  // the rest are by fork
  std::vector<double> step;
  std::vector<double> run;
  u64 count = 0;
};

class InnerPaths final : public DecisionObserver {
 public:
  InnerPaths(const Job& job, const TimeGrid& grid, const Trade& trade, const OuterPaths& outer, const Forks& forks)
      : builder_(grid.steps()), outer_(outer), runs_(builder_.parameter(forks.run)) {
    const std::vector<int> steps = every_step(grid);
    const Value step = builder_.column({steps.begin(), steps.end()});
    const Value count = builder_.parameter(static_cast<double>(forks.count));
    const Value drawn_fork = min(floor(builder_.uniform() * count), count - 1);
    const Builder::State state = builder_.carry(0);
    fork_ = guard(equal(step, 0), drawn_fork, builder_.current(state));
    builder_.advance(state, fork_);
    last_fork_ = builder_.last(state);

    const Value draws = builder_.parameter(forks.draws);
    const Value is_shared = step <= lookup(builder_.parameter(forks.step), fork_);
    const Value row = lookup(builder_.parameter(forks.first_draw), fork_) +
                      step * builder_.parameter(static_cast<double>(outer.draws.size()));
    builder_.filter_draws([&](Value drawn, int first_factor) {
      std::vector<double> factors(drawn.width());
      std::iota(factors.begin(), factors.end(), first_factor - 1);  // the fork took a factor
      return select(is_shared, lookup(draws, row + builder_.parameter(factors)), drawn);
    });
    value = trace_observed(builder_, job, grid, trade, *this);
    fork = builder_.output(last_fork_);
    kernel = lower(std::move(builder_).finish());
  }

  Value decide(Scene& scene, const Decision& decision) override {
    if (decision.phase == Phase::today) return 0;
    std::vector<double> runs(decision.occasions.event->times.size());
    for (std::size_t run = 0; run < outer_.runs.size(); ++run) {
      if (outer_.runs[run].right == decision.offer.right) runs[outer_.runs[run].index] = static_cast<double>(run);
    }
    return decision.is_taken &&
           scene.per_date(runs) > lookup(runs_, decision.phase == Phase::step ? fork_ : last_fork_);
  }

  Kernel kernel;
  int value = 0;
  int fork = 0;

 private:
  Builder builder_;
  const OuterPaths& outer_;
  Value runs_;
  Value fork_;
  Value last_fork_;
};

void refuse_if_unfit(const OuterPaths& outer, const TimeGrid& grid, const Trade& trade) {
  const u64 draws = grid.steps() * outer.draws.size();
  if (draws * kRoundPaths > kMostTableEntries) {
    throw InputError(trade.place, fmt::format("dual_bound: a path has {} draws; expected at most {}", draws,
                                              kMostTableEntries / kRoundPaths));
  }
  if (std::ranges::count(outer.runs, -1, &DecisionRun::step) > 1) {
    throw InputError(trade.place, "dual_bound: several `exercise` statements run today; expected at most one");
  }
}

class NestedSimulation {
 public:
  NestedSimulation(const Job& job, Backend& backend)
      : job_(job),
        backend_(backend),
        grid_(make_time_grid(job)),
        trade_(job.trades[0]),
        sizes_(trade_.contract.exercise.dual.value()),
        outer_(job, grid_, trade_),
        draws_per_path_(grid_.steps() * outer_.draws.size()) {
    refuse_if_unfit(outer_, grid_, trade_);
    const u64 fitting = std::min(kBatchInnerPaths / (std::max<u64>(outer_.runs.size(), 1) * sizes_.inner),
                                 kBatchDraws / std::max<u64>(draws_per_path_, 1));
    batch_paths_ = std::bit_floor(std::clamp<u64>(fitting, 1, kRoundPaths));
    // Without a choice, or with only today's and no future, the policy is the best.
    if (!outer_.runs.empty() && grid_.steps() > 0) executable_ = backend.load(outer_.kernel, job.simulation.precision);
  }

  u64 batches() const { return executable_ ? chunks_in(sizes_.outer, batch_paths_) : 0; }

  void add_batch(u64 batch, Sums& sums) {
    const PathRange paths{batch * batch_paths_, std::min((batch + 1) * batch_paths_, sizes_.outer)};
    const u64 round = paths.first / kRoundPaths * kRoundPaths;
    if (sampled_round_ != round) {
      sample_ = executable_->sample({job_.simulation.seed, Purpose::dual_outer}, {round, round + kRoundPaths});
      sampled_round_ = round;
    }
    const std::vector<double> continuations = continuation_values(forks_of(paths), batch);
    auto next = continuations.begin();
    for (u64 path = paths.first; path < paths.end; ++path) {
      const double gap = gap_of(path, next);
      double power_of_gap = 1;
      for (int power = 1; power <= kMoments; ++power) sums.add(0, power, power_of_gap *= gap);
    }
  }

 private:
  double outer_value(int output, u64 path) const { return sample_[output * kRoundPaths + path % kRoundPaths]; }
  bool has_choice(const DecisionRun& run, u64 path) const {
    return outer_value(run.outputs[kOuterHasChoice], path) != 0;
  }

  Forks forks_of(PathRange paths) const {
    Forks forks;
    for (u64 path = paths.first; path < paths.end; ++path) {
      for (std::size_t run = 0; run < outer_.runs.size(); ++run) {
        if (!has_choice(outer_.runs[run], path)) continue;
        forks.first_draw.push_back(static_cast<double>(forks.draws.size()));
        forks.step.push_back(outer_.runs[run].step);
        forks.run.push_back(static_cast<double>(run));
        ++forks.count;
      }
      for (int step = 0; step < grid_.steps(); ++step) {
        for (const int first : outer_.draws) forks.draws.push_back(outer_value(first + step, path));
      }
    }
    forks.draws.resize(std::max<u64>(batch_paths_ * draws_per_path_, 1));
    for (auto* list : {&forks.first_draw, &forks.step, &forks.run}) list->resize(batch_paths_ * outer_.runs.size());
    return forks;
  }

  // By fork, the mean value of its inner paths.
  std::vector<double> continuation_values(const Forks& forks, u64 batch) const {
    std::vector<double> means(forks.count);
    if (forks.count == 0) return means;
    const InnerPaths inner(job_, grid_, trade_, outer_, forks);
    const std::unique_ptr<Executable> executable = backend_.load(inner.kernel, job_.simulation.precision);
    std::vector<double> counts(forks.count);
    constexpr int kBatchBits = 36;
    const u64 end = (batch << kBatchBits) + forks.count * sizes_.inner;
    for (u64 first = batch << kBatchBits; first < end; first += kBatchInnerPaths) {
      const PathRange range{first, std::min(first + kBatchInnerPaths, end)};
      const std::vector<double> sample = executable->sample({job_.simulation.seed, Purpose::dual_inner}, range);
      for (u64 path = 0; path < range.size(); ++path) {
        const auto fork = static_cast<std::size_t>(sample[inner.fork * range.size() + path]);
        means.at(fork) += sample[inner.value * range.size() + path];
        ++counts[fork];
      }
    }
    for (u64 fork = 0; fork < forks.count; ++fork) means[fork] /= counts[fork];
    return means;
  }

  // The most that stopping anywhere beats the martingale part of the policy's own value, for the party that chooses.
  double gap_of(u64 path, std::vector<double>::const_iterator& continuation) const {
    const double side = trade_.contract.exercise.parties[0] == Party::holder ? 1 : -1;
    double gains_taken = 0;
    double gap = -HUGE_VAL;
    for (const DecisionRun& run : outer_.runs) {
      if (!has_choice(run, path)) continue;
      const double gain = side * (outer_value(run.outputs[kOuterStopValue], path) - *continuation++);
      if (std::isnan(gain)) return gain;
      const bool is_taken = outer_value(run.outputs[kOuterIsTaken], path) != 0;
      gap = std::max(gap, (is_taken ? 0 : gain) - gains_taken);
      if (is_taken) gains_taken += gain;
    }
    return std::max(gap, -gains_taken);
  }

  const Job& job_;
  Backend& backend_;
  TimeGrid grid_;
  const Trade& trade_;
  DualPaths sizes_;
  OuterPaths outer_;
  u64 draws_per_path_;
  u64 batch_paths_ = 1;
  std::unique_ptr<Executable> executable_;
  std::optional<u64> sampled_round_;
  std::vector<double> sample_;
};

}  // namespace

void check_dual(const Job& job) {
  const TimeGrid grid = make_time_grid(job);
  refuse_if_unfit(OuterPaths(job, grid, job.trades.at(0)), grid, job.trades[0]);
}

Estimate duality_gap(const Job& job, Backend& backend, Communicator& ranks) {
  const Trade& trade = job.trades.at(0);
  NestedSimulation nested(job, backend);
  Sums sums(1);
  for (u64 batch = ranks.rank(); batch < nested.batches(); batch += ranks.size()) nested.add_batch(batch, sums);
  sums.carry();
  ranks.reduce_sum(sums.words());
  if (!ranks.is_root()) return {};
  if (!is_summable(sums, 0)) {
    throw RunError(fmt::format("the dual bound of trade '{}' is not a number, infinite or too large to sum", trade.id));
  }
  return estimate(sums, 0, {}, trade.contract.exercise.dual.value().outer);
}

}  // namespace pathfold
