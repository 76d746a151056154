#include "engine/flow_outputs.hpp"

#include <algorithm>
#include <cmath>

namespace pathfold {

void FlowOutputs::add(Builder& builder, const Occasions& occasions, const TracedFlow& flow) {
  if (occasions.steps.empty()) {
    known_[{occasions.times[0], flow.payment_times[0]}] += flow.present_value;
    return;
  }
  const auto fits = [&](const Leg& leg) {
    for (std::size_t run = 0; run < occasions.steps.size(); ++run) {
      const auto shared = leg.dates.find(occasions.steps[run]);
      if (shared != leg.dates.end() && std::abs(shared->second.second - flow.payment_times[run]) > kSameTime)
        return false;
    }
    return true;
  };
  const auto found = std::ranges::find_if(legs_, fits);
  Leg& leg = found != legs_.end() ? *found : legs_.emplace_back();
  for (std::size_t run = 0; run < occasions.steps.size(); ++run) {
    leg.dates.try_emplace(occasions.steps[run], occasions.times[run], flow.payment_times[run]);
  }
  leg.present_value += guard(builder.on_steps(occasions.steps), flow.present_value, 0);
}

std::vector<PlannedFlow> FlowOutputs::add_outputs(Builder& builder) const {
  std::vector<PlannedFlow> flows;
  for (const auto& [dates, value] : known_) flows.push_back({dates.first, dates.second, builder.output(value)});
  for (const Leg& leg : legs_) {
    std::vector<int> steps;
    for (const auto& [step, dates] : leg.dates) steps.push_back(step);
    int output = builder.output_on_steps(leg.present_value, steps);
    for (const auto& [step, dates] : leg.dates) flows.push_back({dates.first, dates.second, output++});
  }
  std::ranges::stable_sort(flows, {},
                           [](const PlannedFlow& flow) { return Dates(flow.payment_time, flow.fixing_time); });
  return flows;
}

}  // namespace pathfold
