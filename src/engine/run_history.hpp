// What a run remembers besides its sums, so that a later one can go on as if it had been there from the start.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/results.hpp"
#include "variance/stopping.hpp"

namespace pathfold {

struct RunHistory {
  struct Look {
    u64 paths = 0;
    std::vector<Estimate> prices;
  };
  // A part that lacks the first paths cannot record convergence. It keeps its own running sums at each milestone.
  struct Mark {
    u64 paths = 0;
    Sums running;
  };

  std::vector<Look> looks;
  std::vector<ConvergencePoint> convergence;  // at the milestones
  std::vector<Mark> marks;

  // For Accumulators::history.
  std::string packed() const;
  static RunHistory unpacked(std::string bytes);

  // Shows a new rule the looks up to `paths`, so that it chooses the counts that it would have chosen itself.
  // Returns why it cannot get that far, and then leaves the rule as it was.
  std::optional<std::string> replay(StoppingRule& stopping, u64 paths) const;
  void forget_after(u64 paths);
};

// The kernel holds what the pilots and the training of exercise rules decided.
std::string kernel_fingerprint(const Kernel& kernel, u64 chunk_paths, const std::vector<Centring>& centring);

}  // namespace pathfold
