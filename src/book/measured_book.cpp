#include "book/measured_book.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "accuracy/verdict.hpp"
#include "book/book_bias.hpp"
#include "book/book_doubts.hpp"
#include "book/book_rounding.hpp"
#include "book/greek_plan.hpp"
#include "book/repriced_rows.hpp"
#include "book/row_tuning.hpp"
#include "book/simulate_book.hpp"
#include "book/solo_job.hpp"
#include "core/stopwatch.hpp"
#include "engine/error_warnings.hpp"

namespace pathfold {
namespace {

constexpr u64 kFewestPathsAgain = 16384;
constexpr u64 kFewerPathsAgain = 16;
constexpr u64 kSeedOfSecondRun = 0x9E3779B97F4A7C15;
constexpr std::string_view kHowToSeeRowBias =
    "A book measures as many rows as a small part of the run allows, and the others' intervals allow for the bias that "
    "like rows show. To measure another, price it in a smaller book with more paths.";

// What the root knows of a book's rows besides their estimates.
struct RowFindings {
  std::vector<std::optional<Offset>> biases;
  std::optional<RoundingStudy> rounding;
  RowTunings tunings;
};

double seconds_to_price(const Results& results) { return results.ranks[0].compile_seconds + results.simulate_seconds; }

std::vector<double> typical_steps(const BookPlan& plan) {
  std::vector<double> steps;
  for (const BookTrade& trade : plan.trades) steps.push_back(trade.typical_step);
  return steps;
}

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

// Every rank calls it. Rows for which no shift is found keep their first results.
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

// Each row has a mixture of its own, and those are not kept.
Tuning record_of(const RowTunings& tunings) {
  Tuning record;
  const auto append = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
  for (const auto& [row, tuning] : tunings) {
    record.control_trades.insert(record.control_trades.end(), tuning.control_trades.size(), static_cast<int>(row));
    append(record.control_kinds, tuning.control_kinds);
    append(record.control_strikes, tuning.control_strikes);
    append(record.control_weights, tuning.control_weights);
    append(record.control_loadings, tuning.control_loadings);
    record.shifted_trades.insert(record.shifted_trades.end(), tuning.shifted_trades.size(), static_cast<int>(row));
    append(record.shifted_levels, tuning.shifted_levels);
    append(record.shifted_sizes, tuning.shifted_sizes);
  }
  return record;
}

void report_findings(const Job& job, const BookPlan& plan, RowFindings findings, Results& results) {
  results.accumulators.tuning = record_of(findings.tunings);
  doubt_tuned_rows(job, plan, findings.tunings, results);
  judge_book_errors(job, plan, results, findings.tunings);
  std::vector<bool> has_bias;
  std::vector<bool> is_simulated;
  for (const BookTrade& trade : plan.trades) {
    has_bias.push_back(trade.typical_step > 0);
    is_simulated.push_back(trade.first_output >= 0);
  }
  borrow_biases(job, plan, results, findings.biases);
  add_biases(results, job.simulation, has_bias, findings.biases, kHowToSeeRowBias);
  if (findings.rounding) add_rounding(results, is_simulated, *findings.rounding);
}

}  // namespace

std::optional<Results> simulate_and_measure_book(const Job& job, const BookPlan& plan, Backend& backend,
                                                 Communicator& ranks, const RunHooks& hooks) {
  const Stopwatch before;
  const Machine machine(backend, ranks);
  // Most rows keep their kernels whatever the pilots find.
  if (!tunes_every_row(job.simulation.variance)) backend.compile_rows_ahead(plan.program, job.simulation.precision);
  std::vector<std::size_t> rows = rows_to_tune(job, plan, machine);
  BookBiases biases(job, plan, rows, machine);
  const int parts = biases.choose_grid();
  const Job refined = refined_job(job, parts);
  std::optional<BookPlan> replanned = biases.take_plan();
  if (replanned && !tunes_every_row(job.simulation.variance)) rows = affordable_rows(*replanned, std::move(rows));
  RowFindings findings{.tunings =
                           tune_rows(refined, (replanned ? *replanned : plan).trades, rows, machine, biases.shifts())};
  if (std::ranges::any_of(findings.tunings, [](const auto& of_row) { return of_row.second.changes_kernel(); }))
    replanned = plan_book(refined, machine.cpu().device().threads, findings.tunings);
  const BookPlan& chosen = replanned ? *replanned : plan;
  const double seconds_before = before.seconds() - biases.compile_seconds();

  std::optional<Results> results =
      job.simulation.greeks.empty()
          ? simulate_book(refined, chosen, backend, ranks, hooks)
          : simulate_book(refined, with_greeks(refined, chosen, machine.cpu().device().threads, findings.tunings),
                          backend, ranks, hooks);
  const Stopwatch after;
  const bool is_final = results && !results->partial;
  const double priced = results ? seconds_to_price(*results) : 0;
  biases.finish(final_std_errors(results));
  if (is_final) {
    results->sampling = job.simulation.variance.sampling;
    findings.biases = biases.at_steps(typical_steps(chosen));
    if (results->paths > 0 && results->precision == Precision::single)
      findings.rounding = study_book_rounding(chosen, *results, machine);
  }
  price_rare_rows_again(refined, chosen, machine, results ? &*results : nullptr, findings);
  if (!is_final) return results;

  report_findings(job, chosen, std::move(findings), *results);
  results->checks.refinement = parts;
  results->checks.levels = biases.levels();
  results->checks.seconds = seconds_before + after.seconds() - (seconds_to_price(*results) - priced);
  results->ranks[0].compile_seconds += biases.compile_seconds();
  return results;
}

}  // namespace pathfold
