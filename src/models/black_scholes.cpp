#include "models/black_scholes.hpp"

#include <algorithm>
#include <cmath>

namespace pathfold {
namespace {

std::vector<double> vol_pillars(const Curve& variance) {
  const std::vector<double> knots = variance.knots();
  return knots.empty() ? std::vector{1.0} : knots;
}

}  // namespace

// The implied vols can fall until some period has no variance left.
std::optional<VolScale> BlackScholes::vol_scale() const {
  VolScale scale{HUGE_VAL, HUGE_VAL};
  double before = 0;
  for (const double time : vol_pillars(variance_)) {
    const double deviation = std::sqrt(variance_.integral(time));
    const double rise = deviation - std::sqrt(variance_.integral(before));
    scale.size = std::min(scale.size, deviation / std::sqrt(time));
    scale.room = std::min(scale.room, rise / (std::sqrt(time) - std::sqrt(before)));
    before = time;
  }
  return scale;
}

void BlackScholes::shift_vol(double shift) {
  const std::vector<double> times = vol_pillars(variance_);
  std::vector<double> vols;
  vols.reserve(times.size());
  for (const double time : times) vols.push_back(std::sqrt(variance_.integral(time) / time) + shift);
  variance_ = variance_of_volatilities(times, vols);
}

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
