#include "scenarios/scenario_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "book/book_doubts.hpp"
#include "book/simulate_book.hpp"
#include "core/stopwatch.hpp"
#include "input/nearest_name.hpp"
#include "scenarios/packed_words.hpp"
#include "scenarios/scenario_plan.hpp"
#include "scenarios/value_at_risk.hpp"

namespace pathfold {
namespace {

// What a checkpoint holds. Finished waves keep only their estimates, so more paths start them again.
struct ScenarioProgress {
  u64 paths = 0;
  std::vector<ProfitAndLoss> totals;  // of the finished waves' scenarios
  std::vector<ProfitAndLoss> trades;  // [scenario][trade]
  std::vector<char> is_simulated;     // the same cells
  std::string next_wave;              // see WaveCheckpoints; may be empty

  std::string packed() const { return pack(paths, totals, trades, is_simulated, next_wave); }
};

ScenarioProgress progress_from(std::string packed, u64 paths) {
  ScenarioProgress progress;
  if (!packed.empty())
    ByteReader(std::move(packed))
        .read(progress.paths, progress.totals, progress.trades, progress.is_simulated, progress.next_wave);
  if (progress.paths != paths && !progress.totals.empty()) progress = {};
  progress.paths = paths;
  return progress;
}

// Lets the loop of a wave stop and continue as that of any book does.
class WaveCheckpoints final : public Checkpoints {
 public:
  WaveCheckpoints(StudyKeeper& keeper, ScenarioProgress& progress) : keeper_(keeper), progress_(progress) {}

  void begin(const std::string& plan_fingerprint, const TakeUp& take_up) override {
    fingerprint_ = plan_fingerprint;
    if (progress_.next_wave.empty()) return;
    ByteReader reader(std::exchange(progress_.next_wave, {}));
    if (reader.next<std::string>() != fingerprint_) return;
    Results earlier;
    reader.read(earlier.paths, earlier.accumulators.history);
    const std::vector<i64> words = next_words(reader);
    earlier.accumulators.sums = Sums(words.size() / kOutputWords);
    std::ranges::copy(words, earlier.accumulators.sums.words().begin());
    take_up(earlier);
  }
  void end() override {}
  void abandon() override {}
  double interval() const override { return keeper_.interval(); }
  bool is_asked_to_stop() const override { return keeper_.is_asked_to_stop(); }
  bool is_due_within(double seconds) override { return keeper_.is_due_within(seconds); }

  void save(Results partial) override {
    keep(partial);
    keeper_.save(keeper_.partial_prices());
  }
  void save_and_stop(std::optional<Results> partial) override {
    if (partial) keep(*partial);
    keeper_.save_and_stop(partial ? std::optional(keeper_.partial_prices()) : std::nullopt);
  }

  void keep(const Results& wave) {
    ScenarioProgress progress = progress_;
    progress.next_wave =
        pack(fingerprint_, wave.paths, wave.accumulators.history) + pack_words(wave.accumulators.sums.words());
    keeper_.states.scenarios = progress.packed();
  }

 private:
  StudyKeeper& keeper_;
  ScenarioProgress& progress_;
  std::string fingerprint_;
};

class ScenarioRun {
 public:
  ScenarioRun(const Job& job, const StudyContext& context, const Results* prices)
      : plan_(job, context.threads),
        context_(context),
        prices_(prices),
        count_(job.scenarios->scenarios.size()),
        trades_(plan_.trades().size()),
        progress_(progress_from(context.keeper.states.scenarios, job.simulation.paths)) {}

  ScenarioProgress run() && {
    resumed_ = ByteReader(context_.ranks.broadcast(pack(progress_.totals.size()))).next<std::size_t>();
    const auto update = [&] { context_.keeper.states.scenarios = progress_.packed(); };
    for (std::size_t first = resumed_; first < count_; first += plan_.wave_size()) {
      if (first > resumed_) context_.keeper.pause(context_.ranks, update);
      run_wave(first, std::min(first + plan_.wave_size(), count_));
    }
    if (count_ > plan_.wave_size() && context_.keeper.is_keeping()) update();
    if (prices_ != nullptr) doubt_rare_trades();
    return std::move(progress_);
  }

  const ScenarioPlan& plan() const { return plan_; }

 private:
  void run_wave(std::size_t first, std::size_t end) {
    const Wave wave = plan_.wave(first, end, context_.train);
    // A difference of two trees' prices would keep few digits in single precision.
    const std::vector<LatticeValue> lattice =
        price_on_lattice(wave.lattice_tasks, Precision::double_, context_.backend, context_.ranks);
    const std::optional<Results> rows = wave.row_cases.empty() ? std::nullopt : simulate_wave(wave, first, end);
    if (!context_.ranks.is_root()) return;

    progress_.totals.resize(end);
    progress_.trades.resize(end * trades_);
    progress_.is_simulated.resize(end * trades_);
    if (rows) add_rows(wave, *rows, first);
    add_lattice(wave, lattice);
  }

  std::optional<Results> simulate_wave(const Wave& wave, std::size_t first, std::size_t end) {
    WaveCheckpoints checkpoints(context_.keeper, progress_);
    const u64 paths = progress_.paths;
    const u64 size = plan_.wave_size();
    const auto show = [&](const Progress& progress) {
      context_.on_progress(first / size * paths + progress.paths_done, chunks_in(count_, size) * paths,
                           resumed_ / size * paths + (first == resumed_ ? progress.first_path : 0));
    };
    std::optional<Results> rows =
        simulate_book({.simulation = plan_.job().simulation}, wave.rows, context_.backend, context_.ranks,
                      {show, context_.keeper.is_keeping() ? &checkpoints : nullptr});
    if (rows) judge_book_errors({.simulation = plan_.job().simulation}, wave.rows, *rows);
    // The sums of an only wave stay, so that more paths extend them.
    if (rows && end - first == count_ && context_.keeper.is_keeping()) checkpoints.keep(*rows);
    return rows;
  }

  void add_rows(const Wave& wave, const Results& rows, std::size_t first) {
    for (std::size_t i = 0; i < rows.netting_sets.size(); ++i) {
      const NettingSetResult& total = rows.netting_sets[i];
      progress_.totals[first + i] = {total.value.mean, total.value.std_error, total.doubtful};
    }
    for (std::size_t i = 0; i < wave.row_cases.size(); ++i) {
      const auto [trade, scenario] = wave.row_cases[i];
      const TradeResult& row = rows.trades[i];
      const std::size_t cell = scenario * trades_ + trade;
      progress_.trades[cell] = {row.quantity * row.price.mean + 0.0, std::abs(row.quantity) * row.price.std_error,
                                row.doubtful != 0 ? 1 : 0};
      progress_.is_simulated[cell] = 1;
    }
  }

  // No checkpoint holds these doubts, since more paths for the prices may lift them.
  void doubt_rare_trades() {
    std::vector<int> shifted = prices_->accumulators.tuning.shifted_trades;
    std::ranges::sort(shifted);
    // The pilots of the price have looked for rare paths, which the rows' plain ones may miss.
    const std::vector<double>& needed = prices_->accumulators.tuning.paths_needed;
    for (std::size_t trade = 0; trade < trades_; ++trade) {
      // A script's rare payment may hide behind its usual ones, where the row's own moments cannot show it.
      const bool has_hidden_tail =
          prices_->trades[trade].type == "script" && std::ranges::binary_search(shifted, static_cast<int>(trade));
      const bool is_rare = has_hidden_tail || prices_->trades[trade].doubtful != 0 ||
                           (trade < needed.size() && static_cast<double>(progress_.paths) < needed[trade]);
      for (std::size_t cell = trade; is_rare && cell < progress_.trades.size(); cell += trades_)
        progress_.trades[cell].doubtful |= progress_.is_simulated[cell];
    }
  }

  void add_lattice(const Wave& wave, std::span<const LatticeValue> values) {
    double unshocked = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto [trade, scenario] = wave.lattice_cases[i];
      if (scenario == TradeCase::kUnshocked) {
        unshocked = values[i].price;
        continue;
      }
      const double gain = plan_.trades()[trade].quantity * (values[i].price - unshocked);
      if (!std::isfinite(gain)) {
        throw RunError(fmt::format("the value of trade '{}' in scenario '{}' is not a number or infinite",
                                   plan_.trades()[trade].id, plan_.job().scenarios->scenarios[scenario].name));
      }
      progress_.trades[scenario * trades_ + trade].value = gain;
      progress_.totals[scenario].value += gain;
    }
  }

  ScenarioPlan plan_;
  const StudyContext& context_;
  const Results* prices_;
  std::size_t count_;
  std::size_t trades_;
  std::size_t resumed_ = 0;  // the scenarios that an earlier run finished
  ScenarioProgress progress_;
};

void warn_of_doubts(const ScenarioResults& found, Results& results) {
  const auto first = std::ranges::find(found.trades, 1, &ProfitAndLoss::doubtful);
  if (first == found.trades.end()) return;
  const auto at = static_cast<std::size_t>(first - found.trades.begin());
  results.warnings.push_back(fmt::format(
      "Too few paths carry {} of the trades' {} profits and losses to trust their errors; the first is that of trade "
      "'{}' in scenario '{}'. They are marked as doubtful. Raise `paths` under [scenarios].",
      std::ranges::count(found.trades, 1, &ProfitAndLoss::doubtful), found.trades.size(),
      results.trades[at % results.trades.size()].id, found.scenarios[at / results.trades.size()].name));
}

void warn_of_history(const ScenarioResults& found, const std::vector<std::string>& unmoved, Results& results) {
  if (found.confidence.empty()) return;
  const std::size_t count = std::ranges::count(found.scenarios, kHistorical, &ScenarioResult::kind);
  if (const double highest = std::ranges::max(found.confidence); scenarios_in_tail(count, highest) < 1) {
    results.warnings.push_back(fmt::format(
        "{} historical scenarios are too few for a confidence of {}: its value at risk is simply the worst loss.",
        count, highest));
  }
  if (unmoved.empty()) return;
  results.warnings.push_back(
      fmt::format("The historical scenarios have no spot column for {}, so the value at risk "
                  "leaves out that spot.",
                  list_names(std::vector<std::string_view>(unmoved.begin(), unmoved.end()))));
}

}  // namespace

void run_scenarios(const Job& job, const StudyContext& context, Results* results) {
  const Stopwatch running;
  ScenarioRun run(job, context, results);
  const std::vector<std::string> unmoved = run.plan().assets_without_history();
  ScenarioProgress progress = std::move(run).run();
  if (results == nullptr) return;

  const ScenarioSet& set = *job.scenarios;
  ScenarioResults found{.paths = results->paths == 0 ? 0 : progress.paths, .shifts = set.shifts};
  found.trades = std::move(progress.trades);
  for (const Factor& factor : set.factors) found.factors.push_back(factor.name());
  for (std::size_t i = 0; i < set.scenarios.size(); ++i)
    found.scenarios.push_back(
        {set.scenarios[i].name, set.scenarios[i].kind, set.scenarios[i].ladder, progress.totals[i]});
  add_tail_risk(found, set.confidence);
  found.seconds = running.seconds();
  warn_of_doubts(found, *results);
  warn_of_history(found, unmoved, *results);
  results->scenarios = std::make_shared<ScenarioResults>(std::move(found));
}

}  // namespace pathfold
