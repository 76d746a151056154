// What a batch loop remembers besides its sums, so that a later run can go on to the bits of an unbroken one.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/checkpoints.hpp"
#include "engine/job.hpp"
#include "exec/communicator.hpp"
#include "variance/stopping.hpp"

namespace pathfold {

// A run always does the earlier run's last chunk again, since that may have been cut short, and since what happens at
// the end of a run then needs no second form. The loop takes those paths' sums off `sums`, and starts at
// `redone.first`.
struct Resumption {
  PathRange redone;  // empty for a new run
  Sums sums;         // on the root, of all paths up to `redone.end`
};

class ResumableRun {
 public:
  // `checkpoints` may be null. `stopping` has not looked yet.
  ResumableRun(Checkpoints* checkpoints, const Simulation& settings, u64 chunk_paths, StoppingRule stopping);

  // Every rank calls it. The root also gets the earlier convergence points.
  Resumption begin(const std::function<std::string()>& plan_fingerprint, Communicator& ranks,
                   std::vector<ConvergencePoint>& convergence);

  // As in StoppingRule.
  u64 next_look() const { return stopping_.next_look(); }
  bool look(std::vector<Estimate> prices);

  // Every rank calls it before each batch, and then `results_so_far` if a checkpoint is due. Throws if the run stops.
  void before_batch(u64 done, const std::function<std::optional<Results>()>& results_so_far);
  // For Accumulators::history.
  std::string history(std::span<const ConvergencePoint> convergence) const;
  void end();

 private:
  struct Look {
    u64 paths = 0;
    std::vector<Estimate> prices;
  };

  std::optional<std::string> replay(const Results& earlier, u64 first, std::vector<ConvergencePoint>& convergence);

  Checkpoints* checkpoints_;
  u64 paths_;
  u64 chunk_paths_;
  StoppingRule stopping_;
  std::vector<Look> looks_;
  u64 first_ = 0;
};

// Marked as a checkpoint after these paths.
Results partial_copy(Results results, u64 paths);

// Exact, like adding.
void subtract(Sums& sums, const Sums& part);

}  // namespace pathfold
