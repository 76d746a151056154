#include "book/solo_job.hpp"

#include <algorithm>
#include <utility>

#include "engine/time_grid.hpp"
#include "lattice/terms.hpp"

namespace pathfold {

Trade trade_of(const Job& job, std::size_t trade) {
  return trade < job.trades.size() ? job.trades[trade] : job.book->trade(trade - job.trades.size());
}

namespace {

class SomeRows final : public Book {
 public:
  SomeRows(Job whole, std::span<const std::size_t> rows) : whole_(std::move(whole)), rows_(rows.begin(), rows.end()) {}

  std::size_t size() const override { return rows_.size(); }
  Trade trade(std::size_t row) const override { return trade_of(whole_, rows_[row]); }

 private:
  Job whole_;
  std::vector<std::size_t> rows_;
};

}  // namespace

std::size_t trade_count(const Job& job) { return job.trades.size() + (job.book ? job.book->size() : 0); }

Job job_of_rows(const Job& job, std::span<const std::size_t> rows) {
  return {.simulation = job.simulation,
          .clock = job.clock,
          .rate = job.rate,
          .correlation = job.correlation,
          .assets = job.assets,
          .book = std::make_shared<SomeRows>(job, rows)};
}

SoloJob::SoloJob(const Job& whole) : whole_(whole), solo_{.simulation = whole.simulation, .clock = whole.clock} {}

Job& SoloJob::of(std::size_t trade) {
  solo_.trades.clear();
  Trade& only = solo_.trades.emplace_back(trade_of(whole_, trade));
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
    return only.lattice ? solo_ : with_its_scale();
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
  return with_its_scale();
}

Job& SoloJob::with_its_scale() {
  const StepScale scale = whole_.simulation.step_scale;
  solo_.simulation.step_scale = scale.parts > 1 && is_exact(solo_) ? StepScale{} : scale;
  return solo_;
}

}  // namespace pathfold
