#include "book/measured_book.hpp"

#include <algorithm>

#include "accuracy/verdict.hpp"
#include "book/book_bias.hpp"
#include "book/book_doubts.hpp"
#include "book/book_rounding.hpp"
#include "book/greek_plan.hpp"
#include "book/rare_rows.hpp"
#include "book/row_sample.hpp"
#include "book/row_tuning.hpp"
#include "book/simulate_book.hpp"
#include "core/stopwatch.hpp"

namespace pathfold {
namespace {

constexpr std::string_view kHowToSeeRowBias =
    "A book measures as many rows as a small part of the run allows, and the others' intervals allow for the bias that "
    "like rows show. To measure another, price it in a smaller book with more paths.";

double seconds_to_price(const Results& results) { return results.ranks[0].compile_seconds + results.simulate_seconds; }

std::vector<double> typical_steps(const BookPlan& plan) {
  std::vector<double> steps;
  for (const BookTrade& trade : plan.trades) steps.push_back(trade.typical_step);
  return steps;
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
