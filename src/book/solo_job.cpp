#include "book/solo_job.hpp"

#include <algorithm>
#include <utility>

#include "lattice/terms.hpp"

namespace pathfold {

std::size_t trade_count(const Job& job) { return job.trades.size() + (job.book ? job.book->size() : 0); }

SoloJob::SoloJob(const Job& whole) : whole_(whole), solo_{.simulation = whole.simulation, .clock = whole.clock} {}

Job& SoloJob::of(std::size_t trade) {
  const std::size_t tables = whole_.trades.size();
  solo_.trades.clear();
  Trade& only = solo_.trades.emplace_back(trade < tables ? whole_.trades[trade] : whole_.book->trade(trade - tables));
  shared_assets_.clear();
  has_own_market_ = only.own_market.has_value();
  if (only.lattice && !only.own_market) {
    only.own_market = {whole_.rate, {whole_.assets[only.lattice->asset]}, {1, 0.0}};
  }
  if (only.own_market) {
    OwnMarket own = only.lattice ? *only.own_market : *std::exchange(only.own_market, std::nullopt);
    solo_.rate = std::move(own.rate);
    solo_.assets = std::move(own.assets);
    solo_.correlation = std::move(own.correlation);
    return solo_;
  }

  // In the job's order, so that each asset has the draws that it would have if the other trades were not there.
  shared_assets_ = only.contract.assets;
  std::ranges::sort(shared_assets_);
  shared_assets_.erase(std::unique(shared_assets_.begin(), shared_assets_.end()), shared_assets_.end());
  solo_.rate = whole_.rate;
  solo_.correlation = whole_.correlation.among(shared_assets_);
  solo_.assets.resize(shared_assets_.size());
  for (std::size_t i = 0; i < shared_assets_.size(); ++i) solo_.assets[i] = whole_.assets[shared_assets_[i]];
  for (int& asset : only.contract.assets) {
    asset = static_cast<int>(std::ranges::lower_bound(shared_assets_, asset) - shared_assets_.begin());
  }
  return solo_;
}

}  // namespace pathfold
