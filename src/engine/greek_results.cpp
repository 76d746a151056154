#include "engine/greek_results.hpp"

#include "engine/lattice_trades.hpp"

namespace pathfold {

const SharedGreekTitle& GreekTitles::of(GreekTitle title) {
  SharedGreekTitle& known = known_[{title.name, title.method}];
  if (!known) known = std::make_shared<const GreekTitle>(std::move(title));
  return known;
}

GreekTotals::GreekTotals(std::vector<GreekResult>& totals) : totals_(totals) {
  for (const GreekResult& total : totals) seats_.emplace(keys_.emplace_back(total.title)->name, seats_.size());
}

void GreekTotals::add(const TradeResult& trade) {
  for (const GreekResult& greek : trade.greeks) {
    const auto [seat, is_new] = seats_.try_emplace(greek.name(), totals_.size());
    if (is_new) totals_.push_back({keys_.emplace_back(greek.title), certain(0)});
    GreekResult& total = totals_[seat->second];
    add_certain(total.value, trade.quantity * greek.value.mean);
    if (total.method() != greek.method() && total.method() != kMixedMethods)
      total.title = std::make_shared<const GreekTitle>(GreekTitle{greek.name(), greek.label(), kMixedMethods});
  }
}

}  // namespace pathfold
