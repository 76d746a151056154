// The batch loop: splits paths over ranks, reduces their sums, and turns them into results.
#pragma once

#include <functional>
#include <optional>

#include "engine/plan.hpp"
#include "engine/results.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

struct Progress {
  u64 paths_done = 0;
  u64 paths = 0;
  double seconds = 0;  // since the first batch began
  Estimate portfolio;
};

// Every rank calls it; only the root gets results, and calls of `on_progress`, a few a second.
// The root throws RunError, naming the trade, if a path's value is not finite. Any rank may throw for its device.
std::optional<Results> simulate(const Job& job, const Plan& plan, Backend& backend, Communicator& ranks,
                                const std::function<void(const Progress&)>& on_progress = {});

}  // namespace pathfold
