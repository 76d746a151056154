// Refuses what would make the result of a `throughout` block depend on the time steps.
#pragma once

#include "script/resolution.hpp"

namespace pathfold::script {

// These two take terms that have their meanings.

// A continuous block runs once per step of the grid, so x += y or x *= 0.99 in it would count steps.
void refuse_running_total(Resolution& in, const Statement& assignment);
// Within a step the extremes of different assets are drawn independently. For correlated assets that is a bias which
// shrinks only as the square root of the step.
void refuse_watching_several_assets(Resolution& in);

}  // namespace pathfold::script
