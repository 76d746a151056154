// Widens the intervals of trades and totals by what steps or rounding are likely to have added.
#pragma once

#include <optional>
#include <span>

#include "accuracy/offset.hpp"
#include "engine/results.hpp"

namespace pathfold {

using Offsets = std::span<const std::optional<Offset>>;  // by trade

// Returns the trades whose intervals it widened.
std::vector<std::size_t> widen_all(Results& results, Offsets offsets);

}  // namespace pathfold
