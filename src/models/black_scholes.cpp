#include "models/black_scholes.hpp"

#include <algorithm>
#include <cmath>

namespace pathfold {

// The implied vols can fall until some period has no variance left.
std::optional<VolScale> BlackScholes::vol_scale() const {
  VolScale scale{HUGE_VAL, HUGE_VAL};
  double before = 0;
  const Curve::Pillars pillars = variance_.pillars();
  for (const double time : pillars.times) {
    const double deviation = std::sqrt(variance_.integral(time));
    const double rise = deviation - std::sqrt(variance_.integral(before));
    scale.size = std::min(scale.size, deviation / std::sqrt(time));
    scale.room = std::min(scale.room, rise / (std::sqrt(time) - std::sqrt(before)));
    before = time;
  }
  return scale;
}

void BlackScholes::shift_vol(double shift) { variance_ = variance_.shifted(shift); }

std::vector<ModelInput> BlackScholes::inputs() const {
  const Curve::Pillars pillars = variance_.pillars();
  const auto& [times, vols] = pillars;
  std::vector<ModelInput> inputs;
  for (std::size_t i = 0; i < times.size() && times.size() > 1; ++i) {
    const auto level_with = [&, time = times[i]](double other) { return std::sqrt(variance_.integral(other) / time); };
    inputs.push_back({.size = vols[i] > 0 ? vols[i] : 1,
                      .room_below = vols[i] - level_with(i > 0 ? times[i - 1] : 0),
                      .room_above = i + 1 < times.size() ? level_with(times[i + 1]) - vols[i] : HUGE_VAL,
                      .time = times[i]});
  }
  return inputs;
}

void BlackScholes::shift_input(std::size_t input, double shift) { variance_ = variance_.shifted(shift, input); }

StepNeeds BlackScholes::needs() const {
  return {.exact_at_dates = true, .exact_between_dates = true, .knots = variance_.knots()};
}

std::vector<Value> BlackScholes::start(AssetGroup& /*group*/) const { return {0}; }

Step BlackScholes::advance(AssetGroup& group, std::span<const Value> state) const {
  const Value variance = max(0, group.column([](const Asset& asset, double from, double to) {
    return AssetGroup::model_of<BlackScholes>(asset).variance_.integral(from, to);
  }));
  // One combined increment: in single precision, adding the small drift on its own is biased.
  const Value increment = sqrt(variance) * group.brownian() + (group.carry() - 0.5 * variance);
  return {.state = {state[0] + increment}, .variance = variance};
}

std::shared_ptr<const Model> read_black_scholes(Fields& fields, const Underlying& /*underlying*/,
                                                const Curve& /*rate*/) {
  return std::make_shared<BlackScholes>(fields);
}

}  // namespace pathfold
