// Where a batch loop finds an earlier run's sums, and leaves its own.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "engine/results.hpp"

namespace pathfold {

enum class Pause : std::uint8_t { none, to_save, to_stop };

// Every rank makes the same calls. One loop at most may use it, so pilots get none.
class Checkpoints {
 public:
  // Returns why the run cannot go on from these results, or nothing if it will.
  using TakeUp = std::function<std::optional<std::string>(Results& earlier)>;

  virtual ~Checkpoints() = default;

  // The root calls `take_up` if there are results of the same job, build, type of device and plan.
  virtual void begin(const std::string& plan_fingerprint, const TakeUp& take_up) = 0;
  // Asked between two batches. All ranks get the same answer.
  virtual Pause pause() = 0;
  // Only the root has results. After a pause to stop, it throws on every rank.
  virtual void save(std::optional<Results> partial, Pause pause) = 0;
  // There are no more batches.
  virtual void end() = 0;
};

}  // namespace pathfold
