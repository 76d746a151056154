#include "accuracy/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "engine/error_warnings.hpp"

namespace pathfold {
namespace {

using Offsets = std::span<const std::optional<Offset>>;

constexpr std::string_view kHowToSeeBias = "To see it, compare with a run that has a larger steps_per_year.";
constexpr std::string_view kHowToSeeRounding = "To see it, compare with a run in double precision.";

// Single precision always moves a price by some of its last digits, so a gap below this part of it needs no proof.
constexpr double kOrdinaryRounding = 1e-5;

// Returns true if the offset matters. With half a standard error, a 95% interval would still hold 92% of the time.
bool widen(Estimate& estimate, Offset offset, double ordinary_share) {
  const double likely = std::abs(offset.value) + (offset.is_real() ? 0 : offset.error);
  const bool is_credible = offset.is_real() || likely < ordinary_share * std::abs(estimate.mean);
  if (!is_credible || !(likely > 0.5 * estimate.std_error)) return false;
  const double margin =
      std::abs(offset.value) +
      std::hypot(std::max(estimate.high - estimate.mean, estimate.mean - estimate.low), 2 * offset.error);
  estimate.low = estimate.mean - margin;
  estimate.high = estimate.mean + margin;
  return true;
}

// The trades share their paths, so their errors may add up.
struct OffsetTotals {
  Offset portfolio;
  std::unordered_map<std::string_view, Offset> by_set;

  OffsetTotals(const Results& results, Offsets offsets) {
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      if (!offsets[i]) continue;
      const TradeResult& trade = results.trades[i];
      for (Offset* total : {&portfolio, &by_set[trade.netting_set]}) {
        total->value += trade.quantity * offsets[i]->value;
        total->error += std::abs(trade.quantity) * offsets[i]->error;
      }
    }
  }
};

void widen_and_warn(Results& results, Offsets offsets, double ordinary_share, std::string_view cause,
                    std::string_view advice) {
  std::vector<std::size_t> widened;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    if (offsets[i] && widen(results.trades[i].price, *offsets[i], ordinary_share)) widened.push_back(i);
  }
  // The noise of the other trades' figures must not hide those that are real.
  std::vector<std::optional<Offset>> real(offsets.begin(), offsets.end());
  std::ranges::replace_if(
      real, [](const auto& offset) { return offset && !offset->is_real(); }, std::optional<Offset>());
  OffsetTotals totals(results, offsets);
  OffsetTotals of_real(results, real);
  const auto widen_total = [&](Estimate& total, Offset all, Offset surely) {
    if (!widen(total, all, ordinary_share) && !all.is_real()) widen(total, surely, 0);
  };
  for (NettingSetResult& set : results.netting_sets)
    widen_total(set.value, totals.by_set[set.name], of_real.by_set[set.name]);
  widen_total(results.portfolio, totals.portfolio, of_real.portfolio);
  if (widened.empty()) return;
  const TradeResult& trade = results.trades[widened[0]];
  const double offset = offsets[widened[0]]->value;
  results.warnings.push_back(fmt::format(
      "{} matters for trade '{}'{}: that price is about {:.2g} too {}, beside a standard error of {:.2g}. The 95% "
      "interval includes it. {}",
      cause, trade.id, and_other_trades(widened.size()), std::abs(offset), offset > 0 ? "high" : "low",
      trade.price.std_error, advice));
}

// Where the coupled paths were too few, a bias of many standard errors may hide in their noise.
void warn_of_unresolved(Results& results, Offsets biases) {
  std::vector<const TradeResult*> unresolved;
  for (std::size_t i = 0; i < biases.size(); ++i) {
    const TradeResult& trade = results.trades[i];
    const bool is_noisy = biases[i] && !biases[i]->is_real() && biases[i]->error > 2 * trade.price.std_error;
    if (is_noisy && trade.price.std_error > 0) unresolved.push_back(&trade);
  }
  if (unresolved.empty()) return;
  const TradeResult& trade = *unresolved[0];
  results.warnings.push_back(fmt::format(
      "Step bias could not be told from zero for trade '{}'{}, but may be as large as {:.2g}, beside a standard error "
      "of {:.2g}. The 95% interval leaves it out. {}",
      trade.id, and_other_trades(unresolved.size()), trade.bias + 2 * trade.bias_error, trade.price.std_error,
      kHowToSeeBias));
}

// Returns true if every trade that has such an error has a figure for it.
bool warn_of_unmeasured(Results& results, const std::vector<bool>& has_error, Offsets offsets, std::string_view what,
                        std::string_view advice) {
  std::vector<std::size_t> unmeasured;
  for (std::size_t i = 0; i < has_error.size(); ++i) {
    if (has_error[i] && (offsets.empty() || !offsets[i])) unmeasured.push_back(i);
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
    if (!biases[i]) continue;
    trade.bias = std::abs(biases[i]->value);
    trade.bias_error = biases[i]->error;
  }
  widen_and_warn(results, biases, 0, "Step bias",
                 settings.steps_per_year
                     ? "Raise steps_per_year, or leave it out."
                     : fmt::format("To remove it, set steps_per_year above the {:.0f} of this run.",
                                   static_cast<double>(results.times.size() - 1) / results.times.back()));
  warn_of_unresolved(results, biases);
  if (warn_of_unmeasured(results, has_bias, biases, "step bias",
                         if_unmeasured.empty() ? kHowToSeeBias : if_unmeasured)) {
    results.checks.portfolio_bias = std::abs(OffsetTotals(results, biases).portfolio.value) + of_lattices;
  }
}

void add_rounding(Results& results, const std::vector<bool>& is_simulated, const RoundingStudy& study) {
  results.checks.rounding_paths = study.paths;
  for (std::size_t i = 0; i < study.gaps.size(); ++i) {
    if (!study.gaps[i]) continue;
    TradeResult& trade = results.trades[i];
    trade.rounding = std::abs(study.gaps[i]->value);
    trade.relative_rounding = trade.rounding == 0 ? 0 : trade.rounding / std::abs(trade.price.mean);
  }
  widen_and_warn(results, study.gaps, kOrdinaryRounding, "Rounding", R"(Use precision = "double".)");
  if (warn_of_unmeasured(results, is_simulated, study.gaps, "rounding", kHowToSeeRounding)) {
    results.checks.portfolio_rounding = std::abs(OffsetTotals(results, study.gaps).portfolio.value);
  }
}

}  // namespace pathfold
