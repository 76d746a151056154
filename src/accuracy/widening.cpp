#include "accuracy/widening.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace pathfold {
namespace {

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

}  // namespace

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

}  // namespace pathfold
