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
#include "variance/stopping.hpp"

namespace pathfold {
namespace {

constexpr u64 kFewestPathsAgain = 16384;
constexpr u64 kFewerPathsAgain = 16;
constexpr u64 kSeedOfSecondRun = 0x9E3779B97F4A7C15;
constexpr std::string_view kHowToSeeRowBias =
    "A book measures as many of its largest positions as a small part of the run allows, and those choose the grid of "
    "all. To measure another, price it in a smaller book.";

// What the root knows of a book's rows besides their estimates.
struct RowFindings {
  std::vector<std::optional<Offset>> biases;
  std::optional<RoundingStudy> rounding;
  RowTunings tunings;
};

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

// Every rank calls it. Rows for which no shift is found keep their first results.
void price_rare_rows_again(const Job& job, const BookPlan& plan, const Machine& machine, Results* results,
                           RowFindings& findings) {
  const bool may_shift = results != nullptr && !results->partial && job.simulation.variance.shifting != Shifting::never;
  const std::vector<std::size_t> rows =
      machine.agreed(may_shift ? rows_that_look_rare(plan, *results, findings.tunings) : std::vector<std::size_t>());
  if (rows.empty()) return;
  const int threads = machine.cpu().device().threads;
  Job again = job_to_price_again(job, rows, machine.agreed(results != nullptr ? results->paths : 0));
  std::vector<std::size_t> all(rows.size());
  std::iota(all.begin(), all.end(), 0);

  BookBiases biases;
  const bool has_bias = std::ranges::any_of(rows, [&](std::size_t row) { return plan.trades[row].typical_step > 0; });
  if (has_bias) biases = study_book_bias(again, plan_book(again, threads), all, machine);
  again = refined_job(again, biases.study.parts);
  std::vector<BookTrade> trades;
  for (const std::size_t row : rows) trades.push_back(plan.trades[row]);

  std::vector<std::size_t> shifted;  // among `rows`
  RowTunings shifts;
  for (auto& [i, tuning] : tune_rows(again, trades, all, machine)) {
    if (!tuning.shifted_trades.empty()) {
      shifts.emplace_hint(shifts.end(), shifted.size(), tuning);
      shifted.push_back(i);
    }
    findings.tunings[rows[i]] = std::move(tuning);
  }
  if (shifted.empty()) return;
  again = job_of_rows(again, shifted);
  const BookPlan second_plan = with_greeks(again, plan_book(again, threads, shifts), threads, shifts);
  Backend& backend = machine.backend_for(static_cast<double>(again.simulation.paths) * second_plan.cost_per_path);
  std::optional<Results> second = simulate_book(again, second_plan, backend, machine.ranks());
  if (!second) return;

  second->sampling = results->sampling;
  const u64 samples = second->paths / second->sampling.paths_per_sample;
  if (has_bias) findings.biases.resize(plan.trades.size());
  std::vector<std::size_t> replaced;
  for (std::size_t k = 0; k < shifted.size(); ++k) {
    const std::size_t row = replaced.emplace_back(rows[shifted[k]]);
    TradeResult& trade = second->trades[k];
    trade.doubtful |= static_cast<int>(static_cast<double>(second->paths) < shifts[k].paths_needed[0] ||
                                       rests_on_few_samples(trade.price, samples));
    findings.tunings[row].paths_needed = {0};
    if (has_bias) findings.biases[row] = biases.of(shifted[k], second_plan.trades[k].typical_step);
    if (findings.rounding) findings.rounding->gaps[row] = Offset{};
  }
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

void report_findings(const Job& job, const BookPlan& plan, const RowFindings& findings, Results& results) {
  results.accumulators.tuning = record_of(findings.tunings);
  doubt_tuned_rows(job, plan, findings.tunings, results);
  judge_book_errors(job, plan, results);
  std::vector<bool> has_bias;
  std::vector<bool> is_simulated;
  for (const BookTrade& trade : plan.trades) {
    has_bias.push_back(trade.typical_step > 0);
    is_simulated.push_back(trade.first_output >= 0);
  }
  add_biases(results, job.simulation, has_bias, findings.biases, kHowToSeeRowBias);
  if (findings.rounding) add_rounding(results, is_simulated, *findings.rounding);
}

}  // namespace

std::optional<Results> simulate_and_measure_book(const Job& job, const BookPlan& plan, Backend& backend,
                                                 Communicator& ranks, const RunHooks& hooks) {
  const Stopwatch before;
  const Machine machine(backend, ranks);
  std::vector<std::size_t> rows = rows_to_tune(job, plan, machine);
  BookBiases biases = study_book_bias(job, plan, rows, machine);
  const Job refined = refined_job(job, biases.study.parts);
  std::optional<BookPlan> replanned = std::move(biases.plan);
  if (replanned && !tunes_every_row(job.simulation.variance)) rows = affordable_rows(*replanned, std::move(rows));
  RowFindings findings{.tunings = tune_rows(refined, (replanned ? *replanned : plan).trades, rows, machine)};
  if (std::ranges::any_of(findings.tunings, [](const auto& of_row) { return of_row.second.changes_kernel(); }))
    replanned = plan_book(refined, machine.cpu().device().threads, findings.tunings);
  const BookPlan& chosen = replanned ? *replanned : plan;
  const double seconds_before = before.seconds();

  std::optional<Results> results =
      job.simulation.greeks.empty()
          ? simulate_book(refined, chosen, backend, ranks, hooks)
          : simulate_book(refined, with_greeks(refined, chosen, machine.cpu().device().threads, findings.tunings),
                          backend, ranks, hooks);
  const Stopwatch after;
  const bool is_final = results && !results->partial;
  const double simulated = results ? results->simulate_seconds : 0;
  if (is_final) {
    results->sampling = job.simulation.variance.sampling;
    findings.biases = biases.by_row(chosen);
    if (results->paths > 0 && results->precision == Precision::single)
      findings.rounding = study_book_rounding(chosen, *results, machine);
  }
  price_rare_rows_again(refined, chosen, machine, results ? &*results : nullptr, findings);
  if (!is_final) return results;

  report_findings(job, chosen, findings, *results);
  results->checks.refinement = biases.study.parts;
  results->checks.levels = std::move(biases.study.levels);
  results->checks.seconds = seconds_before + after.seconds() - (results->simulate_seconds - simulated);
  return results;
}

}  // namespace pathfold
