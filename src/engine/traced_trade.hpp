// Traces one trade: replays its past, carries its variables through the steps, and finishes.
#pragma once

#include <vector>

#include "engine/event_scene.hpp"
#include "engine/plan.hpp"

namespace pathfold {

struct TracedTrade {
  Value price;  // on one path
  PlannedTrade outputs;
};

// Adds a problem for what the trade's past needs and the job lacks.
TracedTrade trace_trade(const Tracing& tracing, const Trade& trade, std::vector<Problem>& problems);

}  // namespace pathfold
