#include "models/black_scholes.hpp"

namespace pathfold {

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
