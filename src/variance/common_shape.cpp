#include "variance/common_shape.hpp"

#include <algorithm>

#include "variance/controls.hpp"

namespace pathfold {
namespace {

struct WeightedControl {
  ControlKind kind = ControlKind::index;
  double strike = 1;
  double weight = 0;
};

// All that a pilot offers on one index, but for the forward, which not every model has.
std::vector<WeightedControl> with_every_kind(std::vector<WeightedControl> controls) {
  using enum ControlKind;
  for (const auto& [kind, count] : {std::pair{index, 1}, {square, 1}, {growth, 1}, {call, 1}, {put, 4}}) {
    while (std::ranges::count(controls, kind, &WeightedControl::kind) < count) controls.push_back({kind});
  }
  std::ranges::stable_sort(controls, {}, &WeightedControl::kind);
  return controls;
}

void pad_controls(Tuning& tuning) {
  const auto count = std::ssize(tuning.control_trades);
  const auto width = std::ssize(tuning.control_loadings) / count;
  std::map<Loadings, std::vector<WeightedControl>> by_index;
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const auto loadings = tuning.control_loadings.begin() + i * width;
    by_index[{loadings, loadings + width}].push_back(
        {static_cast<ControlKind>(tuning.control_kinds[i]), tuning.control_strikes[i], tuning.control_weights[i]});
  }
  tuning.control_trades = tuning.control_kinds = {};
  tuning.control_strikes = tuning.control_weights = tuning.control_loadings = {};
  for (const auto& [loadings, controls] : by_index) {
    for (const auto& [kind, strike, weight] : with_every_kind(controls)) {
      tuning.control_trades.push_back(0);
      tuning.control_kinds.push_back(static_cast<int>(kind));
      tuning.control_strikes.push_back(strike);
      tuning.control_weights.push_back(weight);
      tuning.control_loadings.insert(tuning.control_loadings.end(), loadings.begin(), loadings.end());
    }
  }
}

void pad_mixture(std::vector<double>& shares, std::vector<double>& drifts) {
  const std::vector first(drifts.begin(), drifts.begin() + std::ssize(drifts) / std::ssize(shares));
  std::size_t size = 3;
  while (size < shares.size()) size *= 3;
  shares[0] /= static_cast<double>(size - shares.size() + 1);
  while (shares.size() < size) {
    shares.push_back(shares[0]);
    drifts.insert(drifts.end(), first.begin(), first.end());
  }
}

}  // namespace

Tuning in_common_shape(Tuning tuning) {
  if (!tuning.control_trades.empty()) pad_controls(tuning);
  if (!tuning.shifted_trades.empty()) pad_mixture(tuning.shift_shares, tuning.shift_drifts);
  if (!tuning.jump_shares.empty()) pad_mixture(tuning.jump_shares, tuning.jump_tilts);
  return tuning;
}

}  // namespace pathfold
