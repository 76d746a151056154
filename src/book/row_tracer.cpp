#include "book/row_tracer.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "accuracy/expected_bias.hpp"
#include "book/solo_job.hpp"
#include "core/large_arrays.hpp"
#include "core/threads.hpp"
#include "engine/exercise_run.hpp"
#include "engine/plan_subject.hpp"
#include "engine/rare_paths.hpp"
#include "engine/traced_trade.hpp"
#include "engine/variance_plan.hpp"
#include "variance/common_shape.hpp"
#include "variance/line_scan.hpp"
#include "variance/sampling.hpp"

namespace pathfold {
namespace {

// Trades are traced side by side, this many at a time, while one thread files the last wave in order.
constexpr std::size_t kWaveTrades = 8192;
constexpr std::size_t kTaskTrades = 32;
// Each key that a trade reads costs a number on every path of the buffer; about one in four is read.
constexpr double kMostMarketKeys = 1 << 21;

// What one trade asks of a shared market.
struct MarketRequest {
  std::vector<int> assets;
  TradeDates schedule;
  int own_steps = 0;
};

struct TracedRow {
  std::string netting_set;
  std::vector<Problem> problems;
  std::optional<RowCatalogue::Lowered> lowered;
  TimeGrid grid;
  std::unique_ptr<MarketRequest> request;
  std::optional<LatticeTask> lattice;
  bool needs_training = false;
};

struct MarketDemand {
  std::vector<std::size_t> trades;
  std::vector<Trade> schedules;
  std::unordered_set<std::string> known_schedules;
  double own_steps = 0;
};

void describe_bias(const SoloJob& solo, const TimeGrid& grid, BookTrade& row) {
  const Job& job = solo.job();
  row.typical_step = typical_step(grid, job.trades[0].contract);
  row.default_step =
      job.simulation.steps_per_year ? default_steps_of(job)[0] : row.typical_step * job.simulation.step_scale.parts;
  row.kind = kind_of(job, job.trades[0]);
  if (!solo.shared_assets().empty()) row.asset = solo.shared_assets()[0];
}

class RowTracer {
 public:
  RowTracer(const Job& job, int threads, const RowTunings& tunings, RowCatalogue& catalogue, BookPlan& plan)
      : job_(job), threads_(threads), tunings_(tunings), catalogue_(catalogue), plan_(plan) {}

  std::vector<std::unique_ptr<SharedMarket>> trace_all() && {
    resize_large(plan_.trades, trade_count(job_));
    std::vector<std::size_t> trades(plan_.trades.size());
    std::iota(trades.begin(), trades.end(), 0);
    in_waves(trades, [&](SoloJob& solo, std::size_t trade, TracedRow& row) { trace_or_request(solo, trade, row); });
    for (auto& [assets, demand] : demands_) {
      const SharedMarket* shared = open_market(demand);
      in_waves(demand.trades, [&](SoloJob& solo, std::size_t trade, TracedRow& row) {
        if (shared != nullptr) plan_.trades[trade].market = static_cast<int>(markets_.size()) - 1;
        const Job& job = solo.of(trade);
        shared != nullptr ? trace_on(*shared, job, trade, row) : trace_alone(job, make_time_grid(job), trade, row);
      });
    }
    if (!problems_.empty()) throw InputError(std::move(problems_));
    return std::move(markets_);
  }

 private:
  template <class Trace>
  void in_waves(std::span<const std::size_t> trades, Trace trace) {
    std::span<const std::size_t> unfiled;
    std::vector<TracedRow> traced;
    const auto file_last_wave = [&] {
      for (std::size_t i = 0; i < traced.size(); ++i) file(unfiled[i], traced[i]);
      traced.clear();
    };
    for (; !trades.empty(); trades = trades.subspan(std::min(trades.size(), kWaveTrades))) {
      std::atomic_flag has_filer;
      std::vector<TracedRow> rows(std::min(trades.size(), kWaveTrades));
      std::atomic<std::size_t> next = 0;
      run_on_threads(static_cast<int>(std::min<u64>(threads_, chunks_in(rows.size(), kTaskTrades))), [&] {
        if (!has_filer.test_and_set()) file_last_wave();
        SoloJob solo(job_);
        for (std::size_t first = 0; (first = next.fetch_add(kTaskTrades)) < rows.size();) {
          for (std::size_t i = first; i < std::min(first + kTaskTrades, rows.size()); ++i) {
            try {
              trace(solo, trades[i], rows[i]);
            } catch (const InputError& error) {
              rows[i].problems = error.problems();
            }
          }
        }
      });
      unfiled = trades;
      traced = std::move(rows);
    }
    file_last_wave();
  }

  void trace_or_request(SoloJob& solo, std::size_t index, TracedRow& row) {
    const Job& job = solo.of(index);
    const Trade& trade = job.trades[0];
    plan_.trades[index] = {.id = trade.id,
                           .type = trade.type,
                           .quantity = trade.quantity,
                           .magnitude = magnitude_of(job, trade),
                           .has_own_market = solo.has_own_market()};
    row.netting_set = trade.netting_set;
    row.needs_training = trade.contract.exercise.need_training();
    check_exercise(job);
    if (trade.lattice) {
      row.lattice = lattice_task_of(job, trade);
      return;
    }
    TimeGrid grid = make_time_grid(job);
    plan_.trades[index].own_steps = grid.steps() * static_cast<int>(job.assets.size());
    if (!grid.exact) describe_bias(solo, grid, plan_.trades[index]);
    // A row with antithetic pairs, Sobol points, controls or a shift makes its own paths.
    const bool is_costly = grid.steps() > 0 && (!grid.exact || job.assets.size() > 1) &&
                           job_.simulation.variance.sampling.unit() == 1 && tuning_of(index) == nullptr;
    // An exercise rule is trained on the trade's own grid.
    if (is_costly && !solo.shared_assets().empty() && trade.contract.exercise.parties.empty()) {
      row.request = std::make_unique<MarketRequest>(
          MarketRequest{solo.shared_assets(), dates_of_trade(trade.contract), grid.steps()});
    } else {
      trace_alone(job, std::move(grid), index, row);
    }
  }

  void trace_alone(const Job& job, TimeGrid grid, std::size_t index, TracedRow& row) {
    row.grid = std::move(grid);
    Builder builder(row.grid.steps());
    TracedMarket market(builder, job, assets_in_use(job), row.grid);
    trace({builder, job, row.grid, market}, index, row);
  }

  void trace_on(const SharedMarket& shared, const Job& job, std::size_t index, TracedRow& row) {
    const std::vector<int> points = shared.points_of(job.trades[0].contract);
    row.grid = shared.grid_at(points);
    if (double& step = plan_.trades[index].typical_step; step > 0)
      step = typical_step(shared.grid(), job.trades[0].contract);
    Builder builder(row.grid.steps());
    StoredMarket market(builder, job, shared, points);
    trace({builder, job, row.grid, market}, index, row);
  }

  void trace(const Tracing& tracing, std::size_t index, TracedRow& row) {
    TracedTrade traced = trace_trade(tracing, tracing.job.trades[0], row.problems);
    const Node* price = Builder::node_of(traced.price);
    plan_.trades[index].is_random = price != nullptr && price->varies == Varies::by_path;
    plan_.trades[index].outputs = std::move(traced.outputs);
    require(plan_.trades[index].outputs.price == 0, "a row's first output is not its price");
    const Tuning* tuning = tuning_of(index);
    Program program =
        tuning != nullptr ? finish_tuned(tracing, *tuning, plan_.trades[index]) : std::move(tracing.builder).finish();
    plan_.trades[index].has_one_draw = has_one_normal_draw(program);
    row.lowered = catalogue_.lower(with_sampling(std::move(program), job_.simulation.variance.sampling,
                                                 tracing.grid.times, job_.simulation.precision, false));
  }

  const Tuning* tuning_of(std::size_t index) const {
    const auto found = tunings_.find(index);
    return found != tunings_.end() && found->second.changes_kernel() ? &found->second : nullptr;
  }

  static Program finish_tuned(const Tracing& tracing, const Tuning& tuning, BookTrade& trade) {
    if (!tuning.shifted_trades.empty()) trade.magnitude = shifted_magnitude(tracing.job, tuning, 0, trade.magnitude);
    const Plan plan{.times = tracing.grid.times, .trades = {trade.outputs}};
    return tuned_program(finish_subject(tracing, plan), in_common_shape(tuning));
  }

  void file(std::size_t index, TracedRow& row) {
    BookTrade& trade = plan_.trades[index];
    problems_.insert(problems_.end(), row.problems.begin(), row.problems.end());
    if (!row.netting_set.empty()) {
      const auto [known, is_new] = totals_.try_emplace(row.netting_set, plan_.netting_sets.size() + 1);
      if (is_new) plan_.netting_sets.push_back(row.netting_set);
      trade.total = known->second;
    }
    if (row.needs_training) plan_.untrained.push_back(index);
    if (row.lattice) {
      plan_.lattice_trades.push_back(index);
      plan_.lattice_tasks.push_back(*std::move(row.lattice));
    }
    if (row.request) {
      MarketDemand& demand = demands_[row.request->assets];
      demand.trades.push_back(index);
      demand.own_steps += row.request->own_steps;
      if (demand.known_schedules.insert(row.request->schedule.digest).second)
        demand.schedules.push_back(std::move(row.request->schedule.trade));
    }
    if (row.lowered) {
      trade.first_output = plan_.program.outputs;
      plan_.program.outputs += row.lowered->structure->lowering.kernel().outputs;
      catalogue_.add(*row.lowered, {.weight = trade.quantity, .first_output = trade.first_output},
                     static_cast<int>(index));
      note_grid(row.grid);
    }
  }

  // Null if the trades have too few steps in common to gain by it, or too many for the buffer.
  const SharedMarket* open_market(MarketDemand& demand) {
    Job job = SoloJob(job_).of(demand.trades[0]);
    job.trades = std::move(demand.schedules);
    job.simulation.step_scale = is_exact(job) ? StepScale{} : job_.simulation.step_scale;
    std::unique_ptr<SharedMarket> market;
    try {
      market = std::make_unique<SharedMarket>(job, markets_.empty() ? 0 : markets_.back()->end_key());
    } catch (const InputError&) {
      return nullptr;
    }
    if (2.0 * market->grid().steps() > demand.own_steps || market->end_key() > kMostMarketKeys) return nullptr;
    note_grid(market->grid());
    return markets_.emplace_back(std::move(market)).get();
  }

  void note_grid(const TimeGrid& grid) {
    plan_.exact = plan_.exact && grid.exact;
    if (grid.times.size() > plan_.times.size()) plan_.times = grid.times;
  }

  const Job& job_;
  int threads_;
  const RowTunings& tunings_;
  RowCatalogue& catalogue_;
  BookPlan& plan_;
  std::vector<Problem> problems_;
  std::unordered_map<std::string, int> totals_;  // by netting set
  std::map<std::vector<int>, MarketDemand> demands_;
  std::vector<std::unique_ptr<SharedMarket>> markets_;
};

}  // namespace

std::vector<std::unique_ptr<SharedMarket>> trace_rows(const Job& job, int threads, const RowTunings& tunings,
                                                      RowCatalogue& catalogue, BookPlan& plan) {
  return RowTracer(job, threads, tunings, catalogue, plan).trace_all();
}

}  // namespace pathfold
