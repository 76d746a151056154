// A job's paths from first to last: the target error, convergence, progress, and going on from earlier sums to the bits
// of an unbroken run.
#pragma once

#include <string>
#include <vector>

#include "engine/batch_loop.hpp"
#include "engine/simulate.hpp"

namespace pathfold {

// A job as the loop sees it. Its running sums are those of the last outputs of each scramble. If that is not all of
// them, its held sums have the shape of all, with zeros for those.
// The const functions are for the root, which may call them on another thread while `run` is at work.
class PathPricing : public PathWork {
 public:
  // Of one scramble.
  virtual std::size_t running_outputs() const = 0;
  // Of all that decides the sums, apart from the job's text, the build and the type of device.
  virtual std::string fingerprint() const = 0;

  // These three read the running sums alone. A run that has failed ends early, and `conclude` says why.
  virtual bool has_failed(const Accumulators& /*running*/) const { return false; }
  virtual Estimate portfolio(const Accumulators& running, u64 paths) const = 0;
  virtual ConvergencePoint convergence_point(const Accumulators& running, u64 paths) const = 0;

  // True if some errors come from the scatter of chunks. A target error then waits for enough of those.
  virtual bool has_errors_by_chunk() const { return false; }
  // Those that must meet the target error.
  virtual std::vector<Estimate> prices(const Accumulators& all, u64 paths) const = 0;
  // Adds the estimates to the results of a run or of a checkpoint, which have their paths, sums and ranks.
  virtual void conclude(Results& results) const = 0;
};

// Every rank calls it, and the root gets the results. `start` has all that is known before the first path, including
// the accumulators' chunk, centring and tuning.
std::optional<Results> run_paths(PathPricing& pricing, Results start, const Simulation& settings,
                                 const BatchSizer& sizer, Communicator& ranks, RankReport mine, const RunHooks& hooks);

}  // namespace pathfold
