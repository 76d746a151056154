// Chooses a method for each Greek of a job, and adds it to the program.
#pragma once

#include <span>

#include "engine/data_slopes.hpp"
#include "engine/plan.hpp"

namespace pathfold {

// `prices` are those of the job's trades on one path. The program holds the market and what `retrace` traces, and
// `retrace` returns such prices. Adds the Greeks to the plan's trades and totals, and sets its derivation.
// Throws InputError for a Greek that the job cannot have.
using RetracePrices = std::function<std::vector<Value>(const Tracing&)>;
void trace_greeks(const Tracing& tracing, std::span<const Value> prices, const RetracePrices& retrace, Plan& plan);

// Throws the same for most causes, without the work.
void check_greeks(const Job& job, const Plan& plan);

}  // namespace pathfold
