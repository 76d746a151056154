#include "accuracy/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "accuracy/widening.hpp"
#include "engine/error_warnings.hpp"

namespace pathfold {
namespace {

constexpr std::string_view kHowToSeeBias = "To see it, compare with a run that has a larger steps_per_year.";
constexpr std::string_view kHowToSeeRounding = "To see it, compare with a run in double precision.";

// Single precision always moves a price by some of its last digits, so a gap below this part of it needs no proof.
constexpr double kOrdinaryRounding = 1e-5;

double portfolio_offset(const Results& results, Offsets offsets) {
  double total = 0;
  for (std::size_t i = 0; i < offsets.size(); ++i)
    total += offsets[i] ? results.trades[i].quantity * offsets[i]->value : 0;
  return std::abs(total);
}

void warn_that_it_matters(Results& results, Offsets offsets, std::span<const std::size_t> trades,
                          std::string_view cause, std::string_view advice) {
  if (trades.empty()) return;
  const TradeResult& trade = results.trades[trades[0]];
  const double offset = offsets[trades[0]]->value;
  results.warnings.push_back(fmt::format(
      "{} matters for trade '{}'{}: that price is about {:.2g} too {}, beside a standard error of {:.2g}. The 95% "
      "interval includes it. {}",
      cause, trade.id, and_other_trades(trades.size()), std::abs(offset), offset > 0 ? "high" : "low",
      trade.price.std_error, advice));
}

// Of those trades, the ones whose intervals are mostly doubt about their bias.
void warn_of_unresolved(Results& results, Offsets biases, std::vector<std::size_t> trades, std::string_view advice) {
  std::erase_if(trades, [&](std::size_t i) { return biases[i]->likely().size() < results.trades[i].price.std_error; });
  if (trades.empty()) return;
  const TradeResult& trade = results.trades[trades[0]];
  const Offset likely = biases[trades[0]]->likely();
  results.warnings.push_back(fmt::format(
      "Step bias could not be told from zero for trade '{}'{}, but may be as large as {:.2g}, beside a standard error "
      "of {:.2g}. The 95% interval allows for it. {}",
      trade.id, and_other_trades(trades.size()), std::abs(likely.value) + 2 * likely.error, trade.price.std_error,
      advice));
}

// Returns true if every trade that has such an error has a figure for it.
bool warn_of_unmeasured(Results& results, const std::vector<bool>& has_error, Offsets offsets, std::string_view what,
                        std::string_view advice) {
  std::vector<std::size_t> unmeasured;
  for (std::size_t i = 0; i < has_error.size(); ++i) {
    if (has_error[i] && (offsets.empty() || !offsets[i] || !offsets[i]->is_measured())) unmeasured.push_back(i);
  }
  if (unmeasured.empty()) return true;
  results.warnings.push_back(fmt::format("The {} of trade '{}'{} was not measured. {}", what,
                                         results.trades[unmeasured[0]].id, and_other_trades(unmeasured.size()),
                                         advice));
  return false;
}

}  // namespace

void add_biases(Results& results, const Simulation& settings, const std::vector<bool>& has_bias, Offsets biases,
                std::string_view if_unmeasured) {
  if (results.exact) return;
  double of_lattices = 0;
  for (std::size_t i = 0; i < biases.size(); ++i) {
    TradeResult& trade = results.trades[i];
    if (!has_bias[i] && !std::isnan(trade.bias)) of_lattices += std::abs(trade.quantity) * trade.bias;
    if (!biases[i] || !biases[i]->is_measured()) continue;
    trade.bias = std::abs(biases[i]->value);
    trade.bias_error = biases[i]->error;
  }
  std::vector<std::size_t> real;
  std::vector<std::size_t> unresolved;
  for (const std::size_t i : widen_all(results, biases)) (biases[i]->is_real() ? real : unresolved).push_back(i);
  const std::string advice = settings.steps_per_year
                                 ? "Raise steps_per_year, or leave it out."
                                 : fmt::format("To remove it, set steps_per_year above the {:.0f} of this run.",
                                               static_cast<double>(results.times.size() - 1) / results.times.back());
  warn_that_it_matters(results, biases, real, "Step bias", advice);
  warn_of_unresolved(results, biases, std::move(unresolved), advice);
  if (warn_of_unmeasured(results, has_bias, biases, "step bias",
                         if_unmeasured.empty() ? kHowToSeeBias : if_unmeasured)) {
    results.checks.portfolio_bias = portfolio_offset(results, biases) + of_lattices;
  }
}

void add_rounding(Results& results, const std::vector<bool>& is_simulated, const RoundingStudy& study) {
  results.checks.rounding_paths = study.paths;
  std::vector<std::optional<Offset>> gaps = study.gaps;
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    if (!gaps[i]) continue;
    TradeResult& trade = results.trades[i];
    trade.rounding = std::abs(gaps[i]->value);
    const double ordinary = kOrdinaryRounding * std::abs(trade.price.mean);
    if (trade.rounding + gaps[i]->error < ordinary) gaps[i]->expected = ordinary;
    trade.relative_rounding = trade.rounding == 0 ? 0 : trade.rounding / std::abs(trade.price.mean);
  }
  warn_that_it_matters(results, gaps, widen_all(results, gaps), "Rounding", R"(Use precision = "double".)");
  if (warn_of_unmeasured(results, is_simulated, study.gaps, "rounding", kHowToSeeRounding)) {
    results.checks.portfolio_rounding = portfolio_offset(results, study.gaps);
  }
}

}  // namespace pathfold
