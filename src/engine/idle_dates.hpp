// Finds whether a trade's first dates do nothing, as those of a daily barrier that is still far from the spot.
#pragma once

#include "engine/bumped_markets.hpp"

namespace pathfold {

// True if leaving out the events before a point of the grid hardly changes what any path pays, near the spot and at
// one and two bumps either way. The diffusion up to that point then smooths the price.
// `first_date` is the first that is not yet known to be idle.
bool is_idle_before(int point, double first_date, double last_date, const Job& job, const Trade& trade,
                    const TimeGrid& grid, const Bump& bump);

}  // namespace pathfold
