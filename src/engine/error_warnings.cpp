#include "engine/error_warnings.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "engine/job.hpp"
#include "variance/shifts.hpp"
#include "variance/stopping.hpp"

namespace pathfold {
namespace {

// With less, a price is carried by many paths, whatever carries its variance.
constexpr double kLargestRelativeError = 0.1;

enum class Remedy : std::uint8_t { one_grid, allow_shifts, search, no_pairs, more_paths, none };

struct Cure {
  Remedy remedy = Remedy::none;
  double paths = 0;
};

// For a doubtful trade. A new run has new draws and may have a new grid, so the paths have a margin.
Cure cure_for(const Results& results, const VarianceSettings& settings, const Estimate& price,
              std::optional<double> needed) {
  const auto paths = static_cast<double>(results.paths);
  if (results.checks.multilevel != 0) return {Remedy::one_grid};
  if (settings.shifting == Shifting::never) return {Remedy::allow_shifts};
  if (!needed) return {Remedy::search};
  if (!(*needed < static_cast<double>(kMaxPaths))) return {Remedy::none};
  const double to_show = kCarryingPathsNeeded * kRare;
  if (price.std_dev > 0) {
    const double shortfall = 3 * std::min(price.std_error / std::abs(price.mean), 1.0) / kLargestRelativeError;
    return {Remedy::more_paths, std::max(paths * shortfall * shortfall, *needed > paths ? 2 * *needed : 16 * paths)};
  }
  if (*needed <= paths && settings.sampling.is_antithetic() && price.mean != 0) return {Remedy::no_pairs};
  const double wanted = std::max(2 * *needed, to_show);
  return {paths < wanted ? Remedy::more_paths : Remedy::none, wanted};
}

std::string advice_of(Cure cure) {
  switch (cure.remedy) {
    case Remedy::one_grid: return "Leave out `multilevel = true`.";
    case Remedy::allow_shifts: return "Leave out `importance_sampling = false`.";
    case Remedy::search: return "Set `importance_sampling = true`.";
    case Remedy::no_pairs: return "Leave out `antithetic`.";
    case Remedy::more_paths:
      return fmt::format("Raise `paths` to {}.",
                         std::bit_ceil(static_cast<u64>(std::min(cure.paths, static_cast<double>(kMaxPaths)))));
    case Remedy::none: break;
  }
  return "Importance sampling has not found them either, so more paths are unlikely to help; the price may be next to "
         "nothing.";
}

// There is a warning for each remedy.
void mark_doubtful_trades(Results& results, const VarianceSettings& settings, const RowDoubts* rows) {
  const Tuning& tuning = results.accumulators.tuning;
  const u64 samples = results.paths / settings.sampling.paths_per_sample;
  const std::set<std::size_t> shifted(tuning.shifted_trades.begin(), tuning.shifted_trades.end());
  struct Cases {
    std::size_t first = 0;
    std::size_t count = 0;
    double paths = 0;
  };
  std::map<Remedy, Cases> by_remedy;
  for (std::size_t i = 0; i < results.trades.size(); ++i) {
    TradeResult& trade = results.trades[i];
    const double needed = i < tuning.paths_needed.size() ? tuning.paths_needed[i] : 0;
    if (static_cast<double>(results.paths) < needed ||
        !allow_for_few_samples(trade.price, samples, shifted.contains(i)))
      trade.doubtful = 1;
    if (trade.doubtful == 0) continue;
    const Cure cure = cure_for(results, settings, trade.price, rows != nullptr ? rows->paths_needed(i) : needed);
    Cases& cases = by_remedy.try_emplace(cure.remedy, Cases{.first = i}).first->second;
    ++cases.count;
    cases.paths = std::max(cases.paths, cure.paths);
  }
  for (const auto& [remedy, cases] : by_remedy) {
    results.warnings.push_back(
        fmt::format("Do not trust the price or the error of trade '{}'{}: it rests on rare paths, and this run has too "
                    "few of them. "
                    "{}",
                    results.trades[cases.first].id, and_other_trades(cases.count), advice_of({remedy, cases.paths})));
  }
  if (shifted.empty()) return;
  allow_for_few_samples(results.portfolio, samples, true);
  for (NettingSetResult& set : results.netting_sets) allow_for_few_samples(set.value, samples, true);
}

void mark_doubtful_totals(Results& results, const RowDoubts* rows) {
  double of_all = 0;
  std::unordered_map<std::string_view, double> by_set;
  for (std::size_t i = 0; i < results.trades.size(); ++i) {
    const TradeResult& trade = results.trades[i];
    if (trade.doubtful == 0 || trade.quantity == 0) continue;
    const double amount =
        rows != nullptr ? std::abs(trade.quantity) * rows->stake(i) : std::numeric_limits<double>::infinity();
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

// A drift cannot follow a path that turns at any time, as a lookback's may, so the weights have a long tail however
// many paths there are. The degrees of freedom are Satterthwaite's.
bool allow_for_few_samples(Estimate& price, u64 samples, bool is_shifted) {
  if (!rests_on_few_samples(price, samples)) return true;
  if (!is_shifted || !(price.std_error < kLargestRelativeError * std::abs(price.mean))) return false;
  const double degrees = 2 * static_cast<double>(samples) / (price.excess_kurtosis + 3);
  const double margin = student_quantile_975(degrees > 2 ? static_cast<u64>(degrees) : 2) * price.std_error;
  price.low = std::min(price.low, price.mean - margin);
  price.high = std::max(price.high, price.mean + margin);
  return true;
}

void judge_errors(Results& results, const VarianceSettings& settings, const RowDoubts* rows) {
  results.sampling = settings.sampling;
  mark_doubtful_trades(results, settings, rows);
  mark_doubtful_totals(results, rows);
  if (settings.target.is_set() && !results.partial) judge_target(results, settings.target);
}

}  // namespace pathfold
