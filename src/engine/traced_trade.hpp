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
// The price alone, with no outputs, of a contract that `trace_trade` has accepted.
Value trace_price(const Tracing& tracing, const Contract& contract);
// Its variables and the value of its flows once today's events have run. Of `grid` it needs only the dates.
std::vector<Value> trace_until_today(const Tracing& tracing, const Contract& contract);

}  // namespace pathfold
