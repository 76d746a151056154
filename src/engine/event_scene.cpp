#include "engine/event_scene.hpp"

#include <algorithm>
#include <cmath>

namespace pathfold {

Value EventScene::parameter(std::span<const double> values) {
  return tracing_.builder.parameter(std::vector(values.begin(), values.end()));
}

Value EventScene::per_date(std::span<const double> values) {
  require(values.size() == occasions_.event->times.size(), "an event needs one value for each of its times");
  std::vector<double> by_run;
  for (const int index : occasions_.indices) by_run.push_back(values[index]);
  return per_run(by_run);
}

Value EventScene::spot() { return is_known() ? known_spot() : tracing_.market.spot(phase_, contract_.assets); }

Value EventScene::log_spot() {
  return is_known() ? log(known_spot()) : tracing_.market.log_spot(phase_, contract_.assets);
}

Value EventScene::position() {
  return is_known() ? position_of(known_spot()) : tracing_.market.position(phase_, contract_.assets);
}

Value EventScene::spots_in(const Job* other) {
  if (other == nullptr) return spot_today();
  std::vector<double> spots;
  for (const int asset : contract_.assets) spots.push_back(other->assets[asset].underlying.spot);
  return parameter(spots);
}

Value EventScene::model_state(std::string_view name) {
  if (is_past()) gaps_.model_states.try_emplace(std::string(name), occasions_.times[0]);
  return tracing_.market.model_state(phase_, contract_.assets, name);
}

Bridge EventScene::bridge() {
  if (occasions_.has_bridge) return tracing_.market.bridge(contract_.assets);
  const Value here = position();
  return {here, here, 0};
}

// The draw is that of the step's extreme, so all trades on an asset agree on what it touched.
Value EventScene::outcome_of(Value chance, int side) {
  if (!tracing_.draws_touches || !occasions_.has_bridge) return chance;
  return tracing_.market.extreme_draw(side, contract_.assets) > 1 - chance;
}

void EventScene::pay(Value amount, Payment payment) {
  require(amount.width() == 1, "a flow is a single number");
  const std::vector<double>& schedule = contract_.payments.at(payment.index);
  TracedFlow flow;
  for (const int index : occasions_.indices) {
    const double time = schedule.at(schedule.size() == 1 ? 0 : index);
    if (is_known() && time < -kSameTime) return;
    flow.payment_times.push_back(time);
  }
  flow.present_value = amount * discount(payment);
  flows_.push_back(std::move(flow));
}

Value EventScene::discount(Payment payment) {
  const std::vector<double>& schedule = contract_.payments.at(payment.index);
  std::vector<double> discounts;
  for (const int index : occasions_.indices) {
    const double time = schedule.at(schedule.size() == 1 ? 0 : index);
    // Theta moves the grid's first time.
    const double today = tracing_.grid.times[0];
    const Curve& rate = tracing_.job.rate;
    discounts.push_back(std::exp(rate.integral(today) - rate.integral(std::max(time, today))));
  }
  return per_run(discounts);
}

// A run today takes the day's fixing if it is already published.
Value EventScene::known_spot() {
  const double time = occasions_.times[0];
  std::vector<double> spots;
  for (const int asset : contract_.assets) {
    const Underlying& underlying = tracing_.job.assets[asset].underlying;
    const std::optional<double> fixing = occasions_.skips_fixing ? std::nullopt : underlying.fixing_at(time);
    if (!fixing && is_past()) gaps_.fixings[asset].insert(time);
    spots.push_back(fixing.value_or(underlying.spot));
  }
  return parameter(spots);
}

Value EventScene::extreme_position(int side) {
  return occasions_.has_bridge ? tracing_.market.extreme_position(side, contract_.assets) : position();
}

Value EventScene::per_run(const std::vector<double>& values) {
  if (values.size() == 1) return parameter(values[0]);
  std::vector<double> by_step(tracing_.grid.steps(), values[0]);
  for (std::size_t run = 0; run < values.size(); ++run) by_step[occasions_.steps[run]] = values[run];
  return tracing_.builder.column(std::move(by_step));
}

}  // namespace pathfold
