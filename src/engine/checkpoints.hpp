// Where a run finds an earlier run's sums, and leaves its own.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "engine/results.hpp"

namespace pathfold {

// For the paths that a run reports, so pilots get none.
class Checkpoints {
 public:
  // Returns why the run cannot go on from these results, or nothing if it will.
  using TakeUp = std::function<std::optional<std::string>(Results& earlier)>;

  virtual ~Checkpoints() = default;

  // Every rank calls these two, around its batches. The root calls `take_up` on any results of the same job, build,
  // type of device and plan, in the order of their paths.
  virtual void begin(const std::string& plan_fingerprint, const TakeUp& take_up) = 0;
  virtual void end() = 0;
  // Instead of `end`, for a method that gives up. Another may then begin.
  virtual void abandon() = 0;

  // On this rank.
  virtual bool is_asked_to_stop() const = 0;
  // Every rank calls it, and it throws on all. Only the root has results.
  virtual void save_and_stop(std::optional<Results> partial) = 0;

  // The most seconds of work that a kill may lose.
  virtual double interval() const = 0;
  // These two are for the root, on any thread but never at once. After a true answer, a new interval starts.
  virtual bool is_due_within(double seconds) = 0;
  virtual void save(Results partial) = 0;
};

}  // namespace pathfold
