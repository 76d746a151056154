// Gives a trade one output for each pair of a fixing date and a payment date.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "engine/event_scene.hpp"
#include "engine/plan.hpp"

namespace pathfold {

// Flows of one pair are added on the path, since the error of their sum cannot be had from their own errors.
class FlowOutputs {
 public:
  void add(Builder& builder, const Occasions& occasions, const TracedFlow& flow);
  // In the order of payment.
  std::vector<PlannedFlow> add_outputs(Builder& builder) const;

 private:
  using Dates = std::pair<double, double>;  // fixing and payment

  // Flows that are paid together on each step that they share.
  struct Leg {
    std::map<int, Dates> dates;  // by step
    Value present_value;
  };

  std::map<Dates, Value> known_;
  std::vector<Leg> legs_;
};

}  // namespace pathfold
