// When a trade watches the spot, and the chance that it has touched no barrier meanwhile.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "products/terms.hpp"

namespace pathfold {

struct Monitoring {
  Window window;
  bool is_continuous = false;
  std::vector<double> dates;  // if it is not continuous
};

// Whether `monitoring` is "continuous" rather than a schedule. A missing or misspelt word is a problem.
bool read_is_continuous(Fields& fields);
// `monitoring`: "continuous" throughout the window, or a schedule in it.
Monitoring read_monitoring(Fields& fields, Window window);

// `already_hit`: whether a barrier was touched before today.
bool read_already_hit(Fields& fields, Window window);

// Declares the events of a watch: `on_date` for a look at the spot, and `on_step` for a look at the bridge since the
// previous moment.
void watch(Contract& contract, const Monitoring& monitoring, std::function<void(Scene&)> on_date,
           std::function<void(Scene&)> on_step);

// The positions of one barrier or two. The spot is safe strictly between them.
struct Barriers {
  std::optional<Value> lower;
  std::optional<Value> upper;
};

// In a continuous event: `survival` times the chance of no touch since the previous moment.
Value survive_step(Scene& scene, const Barriers& levels, Value survival);

// Returns what gives 0 once any asset has been at or below its `lower` position, and otherwise 1 or, under continuous
// monitoring of one asset, the chance of no touch between the steps.
std::function<Value(Scene&)> track_survival(Contract& contract, const Monitoring& monitoring,
                                            std::function<Value(Scene&)> lower);

}  // namespace pathfold
