// The Greeks of binomial trades: those that a tree shows itself, and the rest from trees in bumped markets.
#pragma once

#include <functional>
#include <span>

#include "engine/job.hpp"
#include "engine/results.hpp"
#include "lattice/pricing.hpp"

namespace pathfold {

using GreeksByTrade = std::vector<std::vector<GreekResult>>;

// Every rank calls it; `values` are the root's, and so is the result, which is empty if the job asks for no Greeks.
// Any number of threads may call `trade_at` at once. Throws RunError, naming the trade, if a figure is not finite.
GreeksByTrade lattice_greeks(const Job& job, std::size_t count, const std::function<Trade(std::size_t)>& trade_at,
                             std::span<const LatticeValue> values, Backend& backend, Communicator& ranks);

}  // namespace pathfold
