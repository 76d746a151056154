// The error of a sum of outputs that no one kernel adds up along each path. The paths fall into buckets, each bucket
// has the exact total of all the outputs, and the error comes from how those totals scatter.
#pragma once

#include <optional>
#include <utility>

#include "core/statistics.hpp"
#include "exec/backend.hpp"
#include "variance/settings.hpp"

namespace pathfold {

// A view of `outputs_for(names)` outputs of each scramble of some sums. With Sobol points the scrambles are the
// buckets.
class JointSums {
 public:
  JointSums(std::size_t first_output, Sampling sampling) : first_output_(first_output), sampling_(sampling) {}

  static std::size_t outputs_for(int names);
  // The longest start of the range that lies in one bucket. Buckets grow with the paths, so a run has few pieces, and
  // they do not depend on its length, so it can be extended.
  PathRange first_piece(PathRange range, u64 chunk_paths) const;

  // These take such a piece. `from` has its sums, and `weight` is at most 1.
  void count(Sums& sums, PathRange piece, u64 chunk_paths) const;
  void add(Sums& sums, int name, PathRange piece, u64 chunk_paths, const Sums& from, std::size_t output,
           double weight) const;

  // The error and the interval, about a mean of 0. Nothing if too few buckets have paths.
  std::optional<Estimate> error_of(const Sums& sums, int name) const;

 private:
  int bucket_of(u64 path, u64 chunk_paths) const;
  // An output and a power. The name -1 has the counts of samples.
  std::pair<std::size_t, int> seat(const Sums& sums, int scramble, int name, int bucket) const;

  std::size_t first_output_;
  Sampling sampling_;
};

}  // namespace pathfold
