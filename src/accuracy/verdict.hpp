// Puts measured errors into the results: the figures, wider intervals where they matter, and what to do about them.
#pragma once

#include <optional>
#include <span>

#include "accuracy/rounding.hpp"
#include "engine/results.hpp"

namespace pathfold {

// `biases` is by trade, or empty if nothing was measured. `if_unmeasured` replaces the usual advice on that.
void add_biases(Results& results, const Simulation& settings, const std::vector<bool>& has_bias,
                std::span<const std::optional<Offset>> biases, std::string_view if_unmeasured = {});
void add_rounding(Results& results, const std::vector<bool>& is_simulated, const RoundingStudy& study);

}  // namespace pathfold
