#include "scenarios/joint_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "book/row_tracer.hpp"
#include "engine/exercise_training.hpp"
#include "engine/traced_trade.hpp"
#include "scenarios/joint_market.hpp"
#include "scenarios/requests.hpp"
#include "variance/sampling.hpp"

namespace pathfold {
namespace {

constexpr double kMostJointKeys = 1 << 26;
constexpr int kMostJointSlots = 1 << 18;

// Black-Scholes assets with a row's own spots, volatilities and rates, driven by the joint market's Brownian motions.
class DrivenMarket final : public TracedMarket {
 public:
  // Reads one quantity of the joint market on each step.
  using Read = std::function<Value(int quantity, Assets assets)>;

  DrivenMarket(Builder& builder, const Job& job, const TimeGrid& grid, Read read)
      : TracedMarket(builder, job, assets_in_use(job), grid), read_(std::move(read)) {}

  Value extreme_draw(int side, Assets assets) override {
    return read_(side < 0 ? SharedMarket::lowest_draw : SharedMarket::highest_draw, assets);
  }

 private:
  Read read_;
};

class JointTracer {
 public:
  JointTracer(const Job& job, int threads)
      : job_(job),
        threads_(threads),
        market_(find_joint_market(job, threads)),
        grid_(make_time_grid(market_.job)),
        catalogue_(plan_.rows.program, job.distribution->place) {
    market_.job.trades.clear();
  }

  JointPlan trace(const Trainer& train) && {
    if (train) train_trades(train);
    list_subjects();
    BookPlan& rows = plan_.rows;
    rows.times = grid_.times;
    std::vector<RowList> stored = is_book(job_) ? trace_book() : trace_fused();
    rows.program.outputs += rows.program.totals;
    stage_rows(job_.simulation, shared_, std::move(stored), catalogue_, rows);
    if (rows.program.slots > kMostJointSlots) refuse_as_too_large();
    return std::move(plan_);
  }

 private:
  using Trades = std::vector<const JointTrade*>;

  Trades trades_that(bool JointTrade::*holds) const {
    Trades trades;
    for (const JointTrade& trade : market_.trades) {
      if (trade.*holds) trades.push_back(&trade);
    }
    return trades;
  }

  void train_trades(const Trainer& train) {
    const Trades trades = trades_that(&JointTrade::needs_training);
    SoloJob solo(job_);
    std::vector<ExercisePolicy> policies = train(trades.size(), [&](std::size_t i) {
      const Job& alone = solo.of(trades[i]->index);
      return job_of_one(alone, alone.trades[0]);
    });
    for (std::size_t i = 0; i < trades.size(); ++i) policies_[trades[i]->index] = std::move(policies[i]);
  }

  void list_subjects() {
    std::vector<CountedSubject>& subjects = plan_.subjects;
    if (job_.distribution->has_portfolio) subjects.push_back({"portfolio", "portfolio"});
    for (const std::string& name : market_.netting_sets) {
      set_subjects_[name] = subjects.size();
      subjects.push_back({name, "netting_set"});
    }
    for (const JointTrade& trade : market_.trades) {
      for (const std::size_t total : totals_of(trade)) subjects[total].magnitude += trade.magnitude;
      if (trade.is_shown) subjects.push_back({trade.id, "trade", trade.magnitude, {}, trade.index});
    }
  }

  // The subjects that are sums of this trade and others.
  std::vector<std::size_t> totals_of(const JointTrade& trade) const {
    std::vector<std::size_t> totals;
    if (job_.distribution->has_portfolio) totals.push_back(0);
    if (const auto set = set_subjects_.find(trade.netting_set); set != set_subjects_.end())
      totals.push_back(set->second);
    return totals;
  }

  // What corrects an American price for the gaps between its dates is no part of any path's payoff.
  Contract paying_contract(const Job& solo, const JointTrade& trade) const {
    Contract contract = solo.trades[0].contract;
    for (const std::size_t event : contract.exercise.correcting_events)
      contract.events[event].body = [](Scene& /*scene*/) {};
    if (const auto policy = policies_.find(trade.index); policy != policies_.end())
      contract.exercise.policy = policy->second;
    return contract;
  }

  Contract seated(Contract contract, const Job& solo) const {
    const std::vector<int> seats = market_.seats_of(solo);
    for (int& asset : contract.assets) asset = seats[asset];
    return contract;
  }

  static Value position_value(Tracing tracing, const Contract& contract, const Job& solo) {
    tracing.draws_touches = true;
    return tracing.builder.parameter(solo.trades[0].quantity) * trace_price(tracing, contract);
  }

  std::vector<int> all_seats() const {
    std::vector<int> seats(market_.job.assets.size());
    std::iota(seats.begin(), seats.end(), 0);
    return seats;
  }

  Program sampled(Builder&& builder) const {
    return with_sampling(std::move(builder).finish(), job_.simulation.variance.sampling, grid_.times,
                         job_.simulation.precision, false);
  }

  std::vector<RowList> trace_fused() {
    Builder builder(grid_.steps());
    TracedMarket market(builder, market_.job, all_seats(), grid_);
    std::vector<Value> values(plan_.subjects.size());
    std::size_t next_shown = values.size() - trades_that(&JointTrade::is_shown).size();
    SoloJob alone(job_);
    for (const JointTrade& trade : market_.trades) {
      const Job& solo = alone.of(trade.index);
      const Value value =
          !is_live(solo.trades[0].contract)
              ? 0
              : position_value({builder, market_.job, grid_, market}, seated(paying_contract(solo, trade), solo), solo);
      for (const std::size_t total : totals_of(trade)) values[total] += value;
      if (trade.is_shown) values[next_shown++] = value;
    }
    for (std::size_t i = 0; i < values.size(); ++i) plan_.subjects[i].value = {builder.output(values[i])};
    plan_.rows.program.slots = static_cast<int>(values.size());
    catalogue_.add(catalogue_.lower(sampled(std::move(builder))), {}, -1);
    return catalogue_.take_lists();
  }

  std::vector<RowList> trace_book() {
    BookPlan& rows = plan_.rows;
    const Trades shown = trades_that(&JointTrade::is_shown);
    const int first_total = job_.distribution->has_portfolio ? 0 : 1;
    const auto totals = static_cast<int>(plan_.subjects.size() - shown.size());
    for (int i = 0; i < std::ssize(plan_.subjects); ++i)
      plan_.subjects[i].value = i < totals ? PathValue{first_total + i, 1} : PathValue{i - totals};
    rows.program.totals = first_total + totals;
    rows.program.slots = static_cast<int>(shown.size());
    if (shared_.emplace_back(std::make_unique<SharedMarket>(market_.job, grid_, rows.program.slots))->end_key() >
        kMostJointKeys)
      refuse_as_too_large();

    trace_rows_of(shown, [&](std::size_t i, const RowCatalogue::Lowered& row) {
      catalogue_.add(row, {.first_output = static_cast<int>(i)}, -1);
    });
    std::vector<RowList> stored = catalogue_.take_lists();
    const Trades summed = trades_that(&JointTrade::is_in_total);
    trace_rows_of(summed, [&](std::size_t i, const RowCatalogue::Lowered& row) {
      catalogue_.add(row, {.weight = 1, .first_output = rows.program.outputs}, static_cast<int>(i));
      rows.trades.push_back({.total = plan_.subjects[totals_of(*summed[i]).back()].value.index,
                             .magnitude = summed[i]->magnitude,
                             .first_output = rows.program.outputs++});
    });
    return stored;
  }

  template <class File>
  void trace_rows_of(const Trades& trades, File file) {
    for_each_solo(
        job_, trades.size(), threads_, [&](std::size_t i) { return trades[i]->index; },
        [&](const SoloJob& solo, std::size_t i) { return catalogue_.lower(row_of(solo.job(), *trades[i])); }, file);
  }

  Program row_of(const Job& solo, const JointTrade& trade) const {
    if (!is_live(solo.trades[0].contract)) {
      Builder builder(0);
      builder.output(0);
      return std::move(builder).finish();
    }
    const Contract contract = paying_contract(solo, trade);
    if (!trade.has_own_market) return stored_row(solo, contract);
    return follows_brownian_motions(solo) ? driven_row(solo, contract) : repeating_row(solo, contract);
  }

  Program stored_row(const Job& solo, const Contract& contract) const {
    const std::vector<int> points = shared_[0]->points_of(contract);
    const TimeGrid grid = shared_[0]->grid_at(points);
    Builder builder(grid.steps());
    StoredMarket market(builder, solo, *shared_[0], points, market_.seats_of(solo));
    builder.output(position_value({builder, solo, grid, market}, contract, solo));
    return std::move(builder).finish();
  }

  Program driven_row(Job solo, const Contract& contract) const {
    const std::vector<int> seats = market_.seats_of(solo);
    const std::vector<int> points = shared_[0]->points_of(with_market_dates(solo));
    const TimeGrid grid = shared_[0]->grid_at(points);
    Builder builder(grid.steps());
    // Today has no key, so the first step's start reads its end, and gives that no weight.
    const auto read = [&](int quantity, std::span<const int> assets, int steps_back = 0) {
      std::vector<double> keys;
      for (int end = 1; end <= grid.steps(); ++end) {
        for (const int asset : assets)
          keys.push_back(shared_[0]->key_of(seats[asset], quantity, points[std::max(end - steps_back, 1)]));
      }
      return builder.read(builder.column(std::move(keys), static_cast<int>(assets.size())));
    };
    builder.filter_draws([&](Value /*drawn*/, int /*factor*/) {
      std::vector<double> scales(grid.steps());
      for (int step = 0; step < grid.steps(); ++step)
        scales[step] = 1 / std::sqrt(grid.times[step + 1] - grid.times[step]);
      const Value normals = builder.column(scales) * read(SharedMarket::brownian, assets_in_use(solo));
      scales[0] = 0;
      return grid.steps() == 1
                 ? normals
                 : normals - builder.column(scales) * read(SharedMarket::brownian, assets_in_use(solo), 1);
    });
    solo.correlation = {solo.assets.size(), 0.0};  // the Brownian motions have it already
    DrivenMarket market(builder, solo, grid, read);
    builder.output(position_value({builder, solo, grid, market}, contract, solo));
    return std::move(builder).finish();
  }

  // Any other model has draws of its own. The row simulates the whole joint market again, with its own assets in it.
  Program repeating_row(const Job& solo, const Contract& contract) const {
    Job joint = market_.job;
    joint.rate = solo.rate;
    for (const Asset& asset : solo.assets) joint.assets[market_.seats.at(asset.underlying.name)] = asset;
    Builder builder(grid_.steps());
    TracedMarket market(builder, joint, all_seats(), grid_);
    reserve_extreme_draws(market, joint);
    builder.output(position_value({builder, joint, grid_, market}, seated(contract, solo), solo));
    return sampled(std::move(builder));
  }

  [[noreturn]] void refuse_as_too_large() const {
    throw InputError(
        job_.distribution->place,
        fmt::format("the joint paths of {} underlyings over {} steps are too large; expected at most {} "
                    "observed values on a path, and about 5,000,000 underlyings times steps. Use a smaller "
                    "steps_per_year, or ask only for some netting sets or trades",
                    market_.job.assets.size(), grid_.steps(), kMostJointSlots));
  }

  const Job& job_;
  int threads_;
  JointMarket market_;
  TimeGrid grid_;
  JointPlan plan_;
  RowCatalogue catalogue_;
  std::map<std::size_t, ExercisePolicy> policies_;  // by the trade's index
  std::map<std::string, std::size_t> set_subjects_;
  std::vector<std::unique_ptr<SharedMarket>> shared_;  // the joint market, for a book
};

}  // namespace

JointPlan plan_joint_paths(const Job& job, int threads, const Trainer& train) {
  return JointTracer(job, threads).trace(train);
}

}  // namespace pathfold
