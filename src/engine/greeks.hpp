// Greeks of simulated trades: the market and the trades are traced again with bumped inputs, on the same draws.
#pragma once

#include "engine/event_scene.hpp"
#include "engine/plan.hpp"

namespace pathfold {

// Call it once the trades are traced. Adds an output for each Greek, which is a difference of prices on one path.
// Throws InputError for a Greek that the job's models, precision or size rule out.
void trace_greeks(const Tracing& tracing, std::span<const Value> prices, Plan& plan);

}  // namespace pathfold
