#include "book/rare_rows.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "book/book_bias.hpp"
#include "book/greek_plan.hpp"
#include "book/repriced_rows.hpp"
#include "book/row_tuning.hpp"
#include "book/simulate_book.hpp"
#include "book/solo_job.hpp"
#include "engine/error_warnings.hpp"

namespace pathfold {
namespace {

constexpr u64 kFewestPathsAgain = 16384;
constexpr u64 kFewerPathsAgain = 16;
constexpr u64 kSeedOfSecondRun = 0x9E3779B97F4A7C15;

std::vector<std::size_t> rows_that_look_rare(const BookPlan& plan, const Results& results, const RowTunings& tunings) {
  const u64 samples = results.paths / results.sampling.paths_per_sample;
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < plan.trades.size(); ++row) {
    if (plan.trades[row].is_random && looks_rare(results.trades[row].price, samples) && !tunings.contains(row))
      rows.push_back(row);
  }
  return affordable_rows(plan, std::move(rows));
}

// Shifted paths need far fewer, and their weights the range of double precision.
Job job_to_price_again(const Job& job, std::span<const std::size_t> rows, u64 first_paths) {
  Job again = job_of_rows(job, rows);
  Simulation& settings = again.simulation;
  settings.paths = std::max(std::bit_floor(first_paths / kFewerPathsAgain), kFewestPathsAgain);
  settings.seed ^= kSeedOfSecondRun;
  settings.precision = Precision::double_;
  settings.variance.target = {};
  settings.step_scale = {};
  return again;
}

// A row that the first run's paths would settle is not left doubtful for the sake of fewer.
u64 paths_to_settle(const RowTunings& shifts, u64 paths, u64 first_paths) {
  for (const auto& [row, tuning] : shifts) {
    const double needed = paths_needed_by(tuning);
    if (needed > static_cast<double>(paths) && needed <= static_cast<double>(first_paths))
      paths = std::min(std::bit_ceil(static_cast<u64>(needed) + 1), first_paths);
  }
  return paths;
}

}  // namespace

void price_rare_rows_again(const Job& job, const BookPlan& plan, const Machine& machine, Results* results,
                           RowFindings& findings) {
  const bool may_shift = results != nullptr && !results->partial && job.simulation.variance.shifting != Shifting::never;
  const std::vector<std::size_t> rows =
      machine.agreed(may_shift ? rows_that_look_rare(plan, *results, findings.tunings) : std::vector<std::size_t>());
  if (rows.empty()) return;
  const int threads = machine.cpu().device().threads;
  const u64 first_paths = machine.agreed(results != nullptr ? results->paths : 0);
  const Job rare = job_to_price_again(job, rows, first_paths);
  std::vector<std::size_t> all(rows.size());
  std::iota(all.begin(), all.end(), 0);

  std::optional<BookBiases> biases;
  const bool has_bias = std::ranges::any_of(rows, [&](std::size_t row) { return plan.trades[row].typical_step > 0; });
  if (has_bias) biases.emplace(rare, plan_book(rare, threads), all, machine);
  Job again = refined_job(rare, biases ? biases->choose_grid() : 1);
  std::vector<BookTrade> trades;
  for (const std::size_t row : rows) trades.push_back(plan.trades[row]);

  std::vector<std::size_t> shifted;  // among `rows`
  RowTunings shifts;
  for (auto& [i, tuning] : tune_rows(again, trades, all, machine, biases ? biases->shifts() : RowTunings())) {
    if (!tuning.shifted_trades.empty()) {
      shifts.emplace_hint(shifts.end(), shifted.size(), tuning);
      shifted.push_back(i);
    }
    findings.tunings[rows[i]] = std::move(tuning);
  }
  if (shifted.empty()) return;
  again = job_of_rows(again, shifted);
  again.simulation.paths = paths_to_settle(shifts, again.simulation.paths, first_paths);
  const BookPlan second_plan = with_greeks(again, plan_book(again, threads, shifts), threads, shifts);
  Backend& backend = machine.backend_for(static_cast<double>(again.simulation.paths) * second_plan.cost_per_path);
  std::optional<Results> second = simulate_book(again, second_plan, backend, machine.ranks());
  std::vector<double> errors(second ? rows.size() : 0);
  for (std::size_t k = 0; k < shifted.size() && second; ++k) errors[shifted[k]] = second->trades[k].price.std_error;
  if (biases) biases->finish(errors);
  if (!second) return;

  second->sampling = results->sampling;
  const u64 samples = second->paths / second->sampling.paths_per_sample;
  std::vector<double> steps(rows.size());
  for (std::size_t k = 0; k < shifted.size(); ++k) steps[shifted[k]] = second_plan.trades[k].typical_step;
  const auto second_biases = biases ? biases->at_steps(steps) : std::vector<std::optional<Offset>>(rows.size());
  std::vector<std::size_t> replaced;
  for (std::size_t k = 0; k < shifted.size(); ++k) {
    const std::size_t row = replaced.emplace_back(rows[shifted[k]]);
    TradeResult& trade = second->trades[k];
    const bool has_enough = static_cast<double>(second->paths) >= paths_needed_by(shifts[k]);
    if (has_enough) findings.tunings[row].paths_needed = {0};
    if (!has_enough || !allow_for_few_samples(trade.price, samples, true)) trade.doubtful = 1;
    findings.biases[row] = second_biases[shifted[k]];
    if (findings.rounding) findings.rounding->gaps[row] = Offset{};
  }
  results->ranks[0].compile_seconds += second->ranks[0].compile_seconds;
  replace_rows(*results, plan, replaced, *std::move(second));
}

}  // namespace pathfold
