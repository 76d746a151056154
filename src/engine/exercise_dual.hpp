// How much a trained exercise policy may lose against the best one, by nested simulation (Andersen and Broadie).
#pragma once

#include "core/statistics.hpp"
#include "engine/job.hpp"
#include "exec/backend.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

// Throws the InputError that duality_gap would.
void check_dual(const Job& job);

// `job` has one trade, with a policy, `dual` paths, and the rights of only one party. The true price lies between the
// policy's and that plus the gap (for the issuer, minus it). Every rank calls it; only the root's result is valid.
Estimate duality_gap(const Job& job, Backend& backend, Communicator& ranks);

}  // namespace pathfold
