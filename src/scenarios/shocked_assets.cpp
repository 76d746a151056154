#include "scenarios/shocked_assets.hpp"

#include "core/threads.hpp"
#include "lattice/terms.hpp"

namespace pathfold {

ShockedAssets::ShockedAssets(const Job& job, const Shocks& shocks, const std::set<std::string>& names,
                             std::size_t first_scenario, std::size_t end_scenario, int threads)
    : shocks_(shocks), first_scenario_(first_scenario) {
  std::vector<const Asset*> used;
  for (const Asset& asset : job.assets) {
    if (!names.contains(asset.underlying.name)) continue;
    seats_[asset.underlying.name] = used.size();
    used.push_back(&asset);
  }
  assets_.resize((end_scenario - first_scenario) * used.size());
  for_each_task(assets_.size(), threads, [&](std::size_t i) {
    assets_[i] = shocks.asset(first_scenario + i / used.size(), *used[i % used.size()], job.rate);
  });
}

Job ShockedAssets::shocked(const Job& solo, std::size_t scenario, bool has_own_market) const {
  Job moved{solo.simulation, solo.clock, shocks_.rate(scenario, solo.rate), shocks_.correlation(scenario, solo)};
  moved.trades = solo.trades;
  for (const Asset& asset : solo.assets) {
    moved.assets.push_back(
        has_own_market ? shocks_.asset(scenario, asset, solo.rate)
                       : assets_[(scenario - first_scenario_) * seats_.size() + seats_.at(asset.underlying.name)]);
  }
  return moved;
}

}  // namespace pathfold
