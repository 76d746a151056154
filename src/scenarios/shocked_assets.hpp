// The markets of trades in some scenarios.
#pragma once

#include "scenarios/shocks.hpp"

namespace pathfold {

// The job's assets in some scenarios. Those of local volatility are fitted anew, which is worth doing only once.
class ShockedAssets {
 public:
  ShockedAssets(const Job& job, const Shocks& shocks, const std::set<std::string>& names, std::size_t first_scenario,
                std::size_t end_scenario, int threads);

  // `solo` is from SoloJob. Its trade keeps its terms.
  Job shocked(const Job& solo, std::size_t scenario, bool has_own_market) const;

 private:
  const Shocks& shocks_;
  std::size_t first_scenario_;
  std::map<std::string, std::size_t> seats_;
  std::vector<Asset> assets_;  // [scenario][seat]
};

}  // namespace pathfold
