// Traces the rows of one wave of scenarios.
#include <fmt/core.h>

#include <functional>
#include <map>
#include <utility>

#include "book/row_tracer.hpp"
#include "engine/exercise_training.hpp"
#include "engine/traced_trade.hpp"
#include "scenarios/scenario_plan.hpp"
#include "scenarios/shocked_assets.hpp"
#include "scenarios/solo_tasks.hpp"
#include "variance/sampling.hpp"

namespace pathfold {
namespace {

// Stored paths of scale-free models, from other spots.
class RescaledMarket final : public StoredMarket {
 public:
  RescaledMarket(Builder& builder, const Job& shocked, const Job& unshocked, const SharedMarket& shared,
                 std::vector<int> points)
      : StoredMarket(builder, shocked, shared, std::move(points)) {
    std::vector<double> ratios;
    for (std::size_t i = 0; i < shocked.assets.size(); ++i)
      ratios.push_back(shocked.assets[i].underlying.spot / unshocked.assets[i].underlying.spot);
    ratios_ = builder.parameter(std::move(ratios));
  }

  Value spot(Phase phase, Assets assets) override {
    const Value stored = StoredMarket::spot(phase, assets);
    return phase == Phase::today ? stored : stored * gather(ratios_, assets);
  }
  Value log_spot(Phase phase, Assets assets) override {
    const Value stored = StoredMarket::log_spot(phase, assets);
    return phase == Phase::today ? stored : stored + log(gather(ratios_, assets));
  }

 private:
  Value ratios_;
};

}  // namespace

class ScenarioPlan::WaveTracer {
 public:
  WaveTracer(const ScenarioPlan& plan, std::size_t first, std::size_t end)
      : plan_(plan),
        job_(plan.job_),
        first_(first),
        end_(end),
        assets_(job_, *plan.shocks_, plan.live_assets_, first, end, plan.threads_),
        catalogue_(wave_.rows.program, job_.scenarios->place) {}

  Wave trace(const Trainer& train) && {
    find_cases();
    add_lattice_tasks();
    if (stored_cases_.empty()) return std::move(wave_);
    train_cases(train);
    BookPlan& rows = wave_.rows;
    rows.program.slots = static_cast<int>(stored_cases_.size());
    open_markets();
    trace_cases(stored_cases_, [&](TradeCase one, const TracedCase& traced) {
      catalogue_.add(traced.lowered, {.first_output = slots_.at(one.trade)}, -1);
    });
    std::vector<RowList> stored = catalogue_.take_lists();
    trace_cases(wave_.row_cases, std::bind_front(&WaveTracer::add_summed_row, this));

    for (std::size_t i = first_; i < end_; ++i) rows.netting_sets.push_back(job_.scenarios->scenarios[i].name);
    rows.times = {0};
    rows.program.totals = 1 + static_cast<int>(rows.netting_sets.size());
    rows.program.outputs += rows.program.totals;
    stage_rows(job_.simulation, markets_, std::move(stored), catalogue_, rows);
    return std::move(wave_);
  }

 private:
  struct TracedCase {
    RowCatalogue::Lowered lowered;
    bool is_random = false;
  };

  const BookTrade& surveyed(TradeCase one) const { return plan_.trades()[one.trade]; }

  template <class Make, class File>
  void for_each_case(const std::vector<TradeCase>& cases, Make make, File file) const {
    for_each_solo(
        job_, cases.size(), plan_.threads_, [&](std::size_t i) { return cases[i].trade; },
        [&](const SoloJob& solo, std::size_t i) { return make(solo.job(), cases[i]); },
        [&](std::size_t i, auto made) { file(cases[i], std::move(made)); });
  }

  Job in_case(const Job& solo, TradeCase one) const {
    Job job = one.scenario == TradeCase::kUnshocked ? solo
                                                    : assets_.shocked(solo, one.scenario, surveyed(one).has_own_market);
    if (const auto policy = policies_.find({one.trade, one.scenario}); policy != policies_.end())
      job.trades[0].contract.exercise.policy = policy->second;
    return job;
  }

  // A trade that a scenario does not move gains exactly nothing, and needs no row.
  void find_cases() {
    const auto moving = [&](const SoloJob& alone, std::size_t /*trade*/) {
      const Job& solo = alone.job();
      std::vector<std::size_t> scenarios;
      if (!solo.trades[0].lattice && !is_live(solo.trades[0].contract)) return scenarios;
      for (std::size_t i = first_; i < end_; ++i) {
        if (plan_.shocks_->moves(i, solo)) scenarios.push_back(i);
      }
      return scenarios;
    };
    const auto file = [&](std::size_t trade, const std::vector<std::size_t>& scenarios) {
      if (scenarios.empty()) return;
      const bool is_on_lattice = plan_.trades()[trade].first_output < 0;
      if (!is_on_lattice) slots_[trade] = static_cast<int>(stored_cases_.size());
      (is_on_lattice ? wave_.lattice_cases : stored_cases_).push_back({trade});
      for (const std::size_t scenario : scenarios)
        (is_on_lattice ? wave_.lattice_cases : wave_.row_cases).push_back({trade, scenario});
    };
    for_each_solo(job_, plan_.trades().size(), plan_.threads_, std::identity(), moving, file);
  }

  void add_lattice_tasks() {
    for_each_case(
        wave_.lattice_cases,
        [&](const Job& solo, TradeCase one) {
          const Job job = in_case(solo, one);
          return make_lattice_task(*job.trades[0].lattice, job.assets[0], job.rate, job.clock, job.trades[0].place);
        },
        [&](TradeCase /*one*/, LatticeTask task) { wave_.lattice_tasks.push_back(std::move(task)); });
  }

  // A rule that suits today's market may be far from the best after a shock, so each case trains its own.
  void train_cases(const Trainer& train) {
    std::vector<TradeCase> untrained;
    for (const std::vector<TradeCase>* cases : {&stored_cases_, &wave_.row_cases}) {
      std::ranges::copy_if(*cases, std::back_inserter(untrained), [&](TradeCase one) {
        return std::ranges::binary_search(plan_.survey_.untrained, one.trade);
      });
    }
    SoloJob solo(job_);
    std::vector<ExercisePolicy> policies = train(untrained.size(), [&](std::size_t i) {
      const Job job = in_case(solo.of(untrained[i].trade), untrained[i]);
      return job_of_one(job, job.trades[0]);
    });
    for (std::size_t i = 0; i < untrained.size(); ++i)
      policies_[{untrained[i].trade, untrained[i].scenario}] = std::move(policies[i]);
  }

  // Trades that share paths in the job share them in each scenario too. If it only rescales those, it needs no others.
  void open_markets() {
    std::vector<TradeCase> readers;
    SoloJob solo(job_);
    std::vector<double> first_keys{static_cast<double>(wave_.rows.program.slots)};
    for (const std::vector<TradeCase>* cases : {&stored_cases_, &wave_.row_cases}) {
      for (const TradeCase one : *cases) {
        const int market = surveyed(one).market;
        if (market < 0 || !market_seats_.try_emplace({market, one.scenario}, readers.size()).second) continue;
        if (one.scenario != TradeCase::kUnshocked && plan_.shocks_->only_rescales(one.scenario, solo.of(one.trade))) {
          market_seats_[{market, one.scenario}] = market_seats_.at({market, TradeCase::kUnshocked});
          continue;
        }
        readers.push_back({plan_.market_trades_[market], one.scenario});
        const SharedMarket& unshocked = *plan_.markets_[market];
        first_keys.push_back(first_keys.back() + unshocked.end_key() - unshocked.key_of(0, 0, 1));
      }
    }
    for_each_case(
        readers,
        [&](const Job& reader, TradeCase one) {
          const int market = surveyed(one).market;
          return std::make_unique<SharedMarket>(in_case(reader, one), plan_.markets_[market]->grid(),
                                                first_keys[market_seats_.at({market, one.scenario})]);
        },
        [&](TradeCase /*one*/, std::unique_ptr<SharedMarket> market) { markets_.push_back(std::move(market)); });
  }

  template <class File>
  void trace_cases(const std::vector<TradeCase>& cases, File file) {
    for_each_case(cases, std::bind_front(&WaveTracer::trace_case, this), file);
  }

  TracedCase trace_case(const Job& solo, TradeCase one) {
    const Job job = in_case(solo, one);
    if (surveyed(one).market >= 0) {
      const SharedMarket& shared = *markets_[market_seats_.at({surveyed(one).market, one.scenario})];
      const std::vector<int> points = shared.points_of(job.trades[0].contract);
      const TimeGrid grid = shared.grid_at(points);
      Builder builder(grid.steps());
      const bool is_rescaled =
          one.scenario != TradeCase::kUnshocked && plan_.shocks_->only_rescales(one.scenario, solo);
      const std::unique_ptr<StoredMarket> market =
          is_rescaled ? std::make_unique<RescaledMarket>(builder, job, solo, shared, points)
                      : std::make_unique<StoredMarket>(builder, job, shared, points);
      return trace_row({.builder = builder, .job = job, .grid = grid, .market = *market, .unshocked = &solo}, one);
    }
    // The shocked model might ask for other steps, and would then have other draws.
    const auto joint = plan_.joint_grids_.find(one.trade);
    const TimeGrid grid = joint != plan_.joint_grids_.end() ? joint->second : make_time_grid(solo);
    Builder builder(grid.steps());
    TracedMarket market(builder, job, assets_in_use(job), grid);
    return trace_row({.builder = builder, .job = job, .grid = grid, .market = market, .unshocked = &solo}, one);
  }

  TracedCase trace_row(const Tracing& tracing, TradeCase one) {
    Builder& builder = tracing.builder;
    const Value price = trace_price(tracing, tracing.job.trades[0].contract);
    const bool is_random = price.varies_by_path();
    builder.output(
        one.scenario == TradeCase::kUnshocked ? price : price - builder.read(builder.parameter(slots_.at(one.trade))));
    const Simulation& settings = job_.simulation;
    return {catalogue_.lower(with_sampling(std::move(builder).finish(), settings.variance.sampling, tracing.grid.times,
                                           settings.precision, false)),
            is_random};
  }

  void add_summed_row(TradeCase one, const TracedCase& traced) {
    BookPlan& rows = wave_.rows;
    const BookTrade& trade = surveyed(one);
    catalogue_.add(traced.lowered, {.weight = trade.quantity, .first_output = rows.program.outputs},
                   static_cast<int>(rows.trades.size()));
    rows.trades.push_back(
        {.id = fmt::format("{}' in scenario '{}", trade.id, job_.scenarios->scenarios[one.scenario].name),
         .quantity = trade.quantity,
         .total = 1 + static_cast<int>(one.scenario - first_),
         .magnitude = trade.magnitude,
         .is_random = traced.is_random,
         .first_output = rows.program.outputs++});
  }

  const ScenarioPlan& plan_;
  const Job& job_;
  std::size_t first_;
  std::size_t end_;
  ShockedAssets assets_;
  Wave wave_;
  RowCatalogue catalogue_;
  std::vector<TradeCase> stored_cases_;
  std::map<std::size_t, int> slots_;                                        // by trade
  std::map<std::pair<std::size_t, std::size_t>, ExercisePolicy> policies_;  // by trade and scenario
  std::map<std::pair<int, std::size_t>, std::size_t> market_seats_;         // by the survey's market and scenario
  std::vector<std::unique_ptr<SharedMarket>> markets_;
};

Wave ScenarioPlan::wave(std::size_t first_scenario, std::size_t end_scenario, const Trainer& train) const {
  return WaveTracer(*this, first_scenario, end_scenario).trace(train);
}

}  // namespace pathfold
