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
bool widen(Estimate& estimate, Offset likely) {
  if (!(likely.size() > 0.5 * estimate.std_error)) return false;
  const double spread =
      std::hypot(std::max(estimate.high - estimate.mean, estimate.mean - estimate.low), 2 * likely.error);
  // The distance to the truth has a folded normal law. Both are a little above its quantile.
  const double margin = std::min(spread + std::abs(likely.value), std::hypot(spread, 2 * likely.value));
  estimate.low = estimate.mean - margin;
  estimate.high = estimate.mean + margin;
  return true;
}

// The offset of a portfolio or a netting set, from those of its trades.
class OffsetTotal {
 public:
  void add(const TradeResult& trade, const std::optional<Offset>& offset) {
    gross_std_dev_ += std::abs(trade.quantity) * trade.price.std_dev;
    if (!offset) return;
    // The noise of the other trades' figures must not hide those that are real.
    if (offset->is_real()) {
      real_.value += trade.quantity * offset->value;
      real_.error += std::abs(trade.quantity) * offset->error;
    } else if (offset->expected > 0) {
      (offset->is_measured() ? noisy_ : unmeasured_).add(trade.quantity, *offset);
    }
  }

  Offset likely(const Estimate& total) const {
    const double net_share = total.std_dev < gross_std_dev_ ? total.std_dev / gross_std_dev_ : 1;
    const Offset noisy = noisy_.combined(net_share).likely();
    return {real_.value + noisy.value, std::hypot(real_.error, noisy.error + unmeasured_.combined(net_share).expected)};
  }

 private:
  // Their noise and their true sizes are taken to cancel as the trades' values do along a path.
  struct Unproven {
    double value = 0;
    double gross_error = 0;
    double independent_error = 0;
    double gross_expected = 0;
    double net_expected = 0;

    void add(double quantity, const Offset& offset) {
      gross_expected += std::abs(quantity) * offset.expected;
      net_expected += quantity * offset.expected;
      if (!offset.is_measured()) return;
      value += quantity * offset.value;
      gross_error += std::abs(quantity) * offset.error;
      independent_error = std::hypot(independent_error, quantity * offset.error);
    }

    Offset combined(double net_share) const {
      // Trades on independent assets may still have biases of one sign.
      constexpr double kCommonShare = 0.5;
      return {.value = value,
              .error = std::max(net_share * gross_error, independent_error),
              .expected = std::max(net_share * gross_expected, kCommonShare * std::abs(net_expected))};
    }
  };

  double gross_std_dev_ = 0;
  Offset real_;
  Unproven noisy_;
  Unproven unmeasured_;
};

// Returns the trades whose intervals it widened.
std::vector<std::size_t> widen_all(Results& results, Offsets offsets) {
  std::vector<std::size_t> widened;
  OffsetTotal portfolio;
  std::unordered_map<std::string_view, OffsetTotal> by_set;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    TradeResult& trade = results.trades[i];
    portfolio.add(trade, offsets[i]);
    by_set[trade.netting_set].add(trade, offsets[i]);
    if (offsets[i] && widen(trade.price, offsets[i]->likely())) widened.push_back(i);
  }
  for (NettingSetResult& set : results.netting_sets) widen(set.value, by_set[set.name].likely(set.value));
  widen(results.portfolio, portfolio.likely(results.portfolio));
  return widened;
}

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
