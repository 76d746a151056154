// Replaces a program's draws by scrambled Sobol points, with a Brownian bridge for the normals.
#pragma once

#include <span>

#include "core/precision.hpp"
#include "program/program.hpp"
#include "program/value.hpp"

namespace pathfold {

// What draws the steps within the smallest halves of the bridge. Philox is much cheaper than Sobol points.
enum class BridgeFill : std::uint8_t {
  sobol,
  plain,
  wide,  // Philox, and the bridge is halved once less
};

// Draws past the last dimension stay as they are, so the law of a path is the same however many it has.
Program with_sobol_draws(const Program& program, std::span<const double> times, Precision precision,
                         bool needs_table = true, BridgeFill fill = BridgeFill::sobol);

// For a uniform that single precision may have rounded up to 1.
inline Value kept_below_one(Value uniform, Precision precision) {
  return precision == Precision::single ? min(uniform, 1 - 0x1p-24) : uniform;
}

}  // namespace pathfold
