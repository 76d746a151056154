#include "accuracy/expected_bias.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/time_grid.hpp"

namespace pathfold {

u64 kind_of(const Job& job, const Trade& trade) {
  std::set<std::string> families;
  for (const int asset : trade.contract.assets) families.insert(job.assets[asset].model->family());
  std::string name = trade.type;
  for (const std::string& family : families) name += '\n' + family;
  return std::hash<std::string>()(name);
}

std::vector<double> default_steps_of(const Job& job) {
  Job by_default = job;
  by_default.simulation.steps_per_year.reset();
  by_default.simulation.step_scale = {};
  std::vector<double> steps;
  try {
    const TimeGrid grid = make_time_grid(by_default);
    for (const Trade& trade : job.trades) steps.push_back(typical_step(grid, trade.contract));
  } catch (const InputError&) {
    steps.assign(job.trades.size(), 1.0 / kMaxSteps);
  }
  return steps;
}

// The cautious power on either side: schemes here are of the first or the second order.
double usual_bias(double coarseness) {
  constexpr double kOnDefaultSteps = 1.0 / 4000;
  constexpr double kLargest = 0.1;
  return std::min(kOnDefaultSteps * std::max(coarseness, coarseness * coarseness), kLargest);
}

double tail_factor(double shifted_size, double spot) {
  constexpr double kFar = 1e-3;
  constexpr double kFactor = 10;
  return shifted_size < kFar * spot ? kFactor : 1;
}

void learn_from_peers(std::span<std::optional<BiasFit>> fits, std::span<const u64> kinds) {
  // Noise gives a squared figure of one squared error on average. But peers share their draws, so it does not average
  // out among them.
  constexpr double kSquaresByChance = 3;
  struct Squares {
    double shown = 0;
    double expected = 0;
  };
  std::map<u64, Squares> by_kind;
  for (std::size_t i = 0; i < fits.size(); ++i) {
    if (!fits[i] || !(fits[i]->bias.error > 0)) continue;
    const Offset& bias = fits[i]->bias;
    by_kind[kinds[i]].shown += std::pow(bias.value / bias.error, 2) - kSquaresByChance;
    by_kind[kinds[i]].expected += std::pow(bias.expected / bias.error, 2);
  }
  for (std::size_t i = 0; i < fits.size(); ++i) {
    const auto [shown, expected] = by_kind[kinds[i]];
    if (fits[i] && shown > expected && expected > 0) fits[i]->bias.expected *= std::sqrt(shown / expected);
  }
}

}  // namespace pathfold
