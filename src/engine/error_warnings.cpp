#include "engine/error_warnings.hpp"

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

#include "variance/stopping.hpp"

namespace pathfold {
namespace {

void mark_doubtful_trades(Results& results, const VarianceSettings& settings) {
  const std::vector<double>& needed = results.accumulators.tuning.paths_needed;
  const u64 samples = results.paths / settings.sampling.paths_per_sample;
  std::vector<const TradeResult*> doubtful;
  for (std::size_t i = 0; i < results.trades.size(); ++i) {
    TradeResult& trade = results.trades[i];
    const bool needs_more = i < needed.size() && static_cast<double>(results.paths) < needed[i];
    trade.doubtful = static_cast<int>(trade.doubtful != 0 || needs_more || rests_on_few_samples(trade.price, samples));
    if (trade.doubtful != 0) doubtful.push_back(&trade);
  }
  if (doubtful.empty()) return;
  results.warnings.push_back(fmt::format(
      "Do not trust the price or the error of trade '{}'{}: it rests on rare paths, and this run has too few of them. "
      "{}",
      doubtful[0]->id, and_other_trades(doubtful.size()),
      results.checks.multilevel != 0         ? "Leave out `multilevel = true`."
      : settings.shifting == Shifting::never ? "Leave out `importance_sampling = false`, or raise `paths`."
      : needed.empty() && settings.shifting != Shifting::always ? "Raise `paths`, or set `importance_sampling = true`."
                                                                : "Raise `paths`."));
}

void mark_doubtful_totals(Results& results, const Stake& stake) {
  double of_all = 0;
  std::unordered_map<std::string_view, double> by_set;
  for (std::size_t i = 0; i < results.trades.size(); ++i) {
    const TradeResult& trade = results.trades[i];
    if (trade.doubtful == 0 || trade.quantity == 0) continue;
    const double amount = stake ? std::abs(trade.quantity) * stake(i) : std::numeric_limits<double>::infinity();
    of_all += amount;
    by_set[trade.netting_set] += amount;
  }
  // With half a standard error more, a 95% interval would still hold 92% of the time.
  const auto matters = [](double amount, const Estimate& total) {
    return static_cast<int>(amount > 0.5 * total.std_error);
  };
  results.checks.portfolio_doubtful = matters(of_all, results.portfolio);
  for (NettingSetResult& set : results.netting_sets) set.doubtful = matters(by_set[set.name], set.value);
}

void judge_target(Results& results, ErrorTarget target) {
  std::size_t missed = 0;
  const TradeResult* worst = nullptr;
  double worst_excess = 0;
  for (const TradeResult& trade : results.trades) {
    const double allowed = allowed_error(trade.price, target);
    if (trade.price.std_error <= allowed && trade.doubtful == 0) continue;
    const double excess = trade.price.std_error / allowed;
    if (missed++ > 0 && !(excess > worst_excess)) continue;
    worst = &trade;
    worst_excess = excess;
  }
  results.target_met = missed == 0;
  if (worst == nullptr) return;
  std::string text = fmt::format("target_error was not met within the cap of {} paths by trade '{}'{}", results.paths,
                                 worst->id, and_other_trades(missed));
  if (worst_excess > 1 && std::isfinite(worst_excess)) {
    text += fmt::format(": its standard error is {:.3g}, and {:.3g} was asked for. {} {:.2g} paths would meet it.",
                        worst->price.std_error, allowed_error(worst->price, target),
                        results.sampling.is_sobol() ? "At most" : "About",
                        static_cast<double>(results.paths) * worst_excess * worst_excess);
  } else {
    text += ": its error is not known well enough. Raise `paths`.";
  }
  results.warnings.push_back(std::move(text));
}

}  // namespace

std::string and_other_trades(std::size_t count) {
  return count < 2 ? "" : fmt::format(" and {} other trade{}", count - 1, count == 2 ? "" : "s");
}

void judge_errors(Results& results, const VarianceSettings& settings, const Stake& stake) {
  results.sampling = settings.sampling;
  mark_doubtful_trades(results, settings);
  mark_doubtful_totals(results, stake);
  if (settings.target.is_set() && !results.partial) judge_target(results, settings.target);
}

}  // namespace pathfold
