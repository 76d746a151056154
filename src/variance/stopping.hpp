// When a run has met its target error, and when an error cannot be trusted.
#pragma once

#include <span>

#include "core/statistics.hpp"
#include "variance/settings.hpp"

namespace pathfold {

// True if a handful of the samples carry most of the variance, so that the standard error is likely too small.
bool rests_on_few_samples(const Estimate& estimate, u64 samples);

// The largest standard error that the target allows this price.
double allowed_error(const Estimate& price, ErrorTarget target);

// Looks at the errors at counts of paths that follow from the sums alone. As in Stein's two-stage rule, a run stops
// only at a count that an earlier look has found to be enough, so a lucky error cannot stop it.
class StoppingRule {
 public:
  // `paths_needed` is as in Tuning.
  StoppingRule(const VarianceSettings& settings, u64 chunk_paths, std::span<const double> paths_needed,
               u64 fewest_chunks = 0);

  // Past any run's end if there is no target.
  u64 next_look() const { return next_look_; }
  // Takes the prices after `next_look()` paths, and returns true if the run ends there.
  bool look(std::span<const Estimate> prices);

 private:
  double paths_for(const Estimate& price) const;

  VarianceSettings settings_;
  u64 chunk_paths_;
  double fewest_paths_;
  u64 next_look_;
  double enough_paths_;
};

}  // namespace pathfold
