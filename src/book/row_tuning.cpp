#include "book/row_tuning.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "book/book_scaling.hpp"
#include "book/row_sums.hpp"
#include "book/solo_job.hpp"
#include "core/threads.hpp"
#include "engine/rare_paths.hpp"
#include "engine/variance_plan.hpp"
#include "variance/line_scan.hpp"
#include "variance/stopping.hpp"

namespace pathfold {
namespace {

// A search takes up to 70,000 paths of its row, so these bounds keep a default run's to a few seconds of one core.
constexpr std::size_t kMostSearchedRows = 512;
constexpr double kMostSearchedSteps = 10'000;
// Most scripts need no more than the probe.
constexpr double kWeightOfAScript = 0.4;
// A larger book is not planned twice: its rare rows show in the run itself, and are priced again after it.
constexpr std::size_t kMostPilotedRows = 4096;
// Whatever the run has, so that it can be extended.
constexpr u64 kRowPilotPaths = 2048;
// Below this part of its spot, single precision loses a shifted price's weights.
constexpr double kLeastSizeInSingle = 1e-20;

std::vector<std::size_t> rare_in_a_pilot(const Job& job, const BookPlan& plan, const Machine& machine) {
  const Simulation& settings = job.simulation;
  const u64 paths = kRowPilotPaths;
  const std::vector<Centring> centring = rough_centring(plan, settings.precision);
  Backend& backend = machine.backend_for(static_cast<double>(paths) * plan.cost_per_path);
  const Sums sums = load_without_totals(plan.program, backend, settings.precision)
                        ->sum({settings.seed, Purpose::pilot}, std::array{PathRange{0, paths}}, 0, centring)[0];
  std::vector<std::size_t> rare;
  for (std::size_t row = 0; row < plan.trades.size(); ++row) {
    const int output = plan.trades[row].first_output;
    if (!plan.trades[row].is_random) continue;
    Estimate price = estimate(sums, output, centring[output], paths);
    // Without a shift, the rounding of the sums hides a constant.
    if (price.std_dev < 0.005 * std::abs(price.mean)) price.std_dev = 0;
    if (looks_rare(price, paths)) rare.push_back(row);
  }
  return rare;
}

Tuning tune_row(const Job& alone, const BookTrade& trade, const Tuning* searched, int threads) {
  const VarianceSettings& settings = alone.simulation.variance;
  if (searched != nullptr && !settings.control_variate && !is_scanned(trade, settings)) {
    Tuning tuning = *searched;
    allow_for_jumps(alone, tuning);
    return tuning;
  }
  const Plan plan = make_plan(job_without_greeks(alone));
  return is_scanned(trade, settings)
             ? scan_for_shift(*plan.subject, settings.shifting, alone.simulation.seed)
             : find_tuning(alone, plan, threads_among_many(trade.own_steps, threads), search_for(trade));
}

}  // namespace

bool tunes_every_row(const VarianceSettings& settings) {
  return settings.control_variate || settings.shifting == Shifting::always;
}

bool is_scanned(const BookTrade& trade, const VarianceSettings& settings) {
  return trade.has_one_draw && !may_hide_payments(trade) && !settings.control_variate;
}

bool looks_rare(const Estimate& price, u64 samples) {
  constexpr double kFewCarryingPaths = 100;
  return price.std_dev == 0 || rests_on_few_samples(price, samples) ||
         price.excess_kurtosis > std::max(kRare, static_cast<double>(samples) / kFewCarryingPaths);
}

std::vector<std::size_t> affordable_rows(const BookPlan& plan, std::vector<std::size_t> rows) {
  const auto costly = std::ranges::partition(rows, [&](std::size_t row) { return is_scanned(plan.trades[row], {}); });
  sort_by_position(plan, costly);
  auto end = costly.begin();
  for (double steps = 0; end != rows.end() && steps < kMostSearchedSteps &&
                         static_cast<std::size_t>(end - costly.begin()) < kMostSearchedRows;) {
    const BookTrade& trade = plan.trades[*end++];
    steps += trade.own_steps * (may_hide_payments(trade) ? kWeightOfAScript : 1);
  }
  rows.erase(end, rows.end());
  std::ranges::sort(rows);
  return rows;
}

std::vector<std::size_t> rows_to_tune(const Job& job, const BookPlan& plan, const Machine& machine) {
  const VarianceSettings& settings = job.simulation.variance;
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < plan.trades.size(); ++row) {
    const BookTrade& trade = plan.trades[row];
    if (trade.is_random && (tunes_every_row(settings) || may_hide_payments(trade))) rows.push_back(row);
  }
  if (tunes_every_row(settings)) return rows;
  // A rare row would keep a run from its target.
  const bool needs_pilot = plan.trades.size() <= kMostPilotedRows || settings.target.is_set();
  if (needs_pilot && settings.shifting != Shifting::never && !plan.program.sets.empty()) {
    for (const std::size_t row :
         machine.agreed(machine.ranks().is_root() ? rare_in_a_pilot(job, plan, machine) : std::vector<std::size_t>())) {
      if (!may_hide_payments(plan.trades[row])) rows.push_back(row);
    }
  }
  return affordable_rows(plan, std::move(rows));
}

RowTunings tune_rows(const Job& job, std::span<const BookTrade> trades, std::span<const std::size_t> rows,
                     const Machine& machine, const RowTunings& known) {
  std::vector<Tuning> found(rows.size());
  std::atomic<std::size_t> next = 0;
  const int threads = machine.cpu().device().threads;
  if (machine.ranks().is_root()) {
    // The longest first, so that no thread is left alone with one.
    std::vector<std::size_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), [&](std::size_t i) { return trades[rows[i]].own_steps; });
    run_on_threads(static_cast<int>(std::min<std::size_t>(threads, rows.size())), [&] {
      SoloJob solo(job);
      for (std::size_t i = next++; i < rows.size(); i = next++) {
        const std::size_t row = rows[order[i]];
        const auto searched = known.find(row);
        found[order[i]] =
            tune_row(solo.of(row), trades[row], searched != known.end() ? &searched->second : nullptr, threads);
      }
    });
  }
  share_tunings(found, machine.ranks());
  RowTunings tunings;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    // Such a row is left for the run in double precision that follows.
    const bool is_lost = job.simulation.precision == Precision::single && !found[i].shifted_sizes.empty() &&
                         found[i].shifted_sizes[0] < kLeastSizeInSingle * trades[rows[i]].magnitude;
    if (!is_lost) tunings.emplace_hint(tunings.end(), rows[i], std::move(found[i]));
  }
  return tunings;
}

}  // namespace pathfold
