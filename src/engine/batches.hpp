// Cutting a run's paths into batches, and a batch into each rank's ranges. Every cut falls between two chunks.
#pragma once

#include <vector>

#include "exec/backend.hpp"

namespace pathfold {

// Cuts a batch at the powers of two, where convergence is recorded whatever the batches were.
std::vector<PathRange> split_at_milestones(PathRange batch, u64 chunk_paths);
bool is_milestone(u64 paths, u64 chunk_paths);

// The part of `range` that one of `ranks` ranks takes. It is empty if there are fewer chunks than ranks.
PathRange share_of(PathRange range, u64 chunk_paths, int rank, int ranks);

// Sizes batches to last a fraction of a second. The sums are exact, so timing cannot reach the results.
class BatchSizer {
 public:
  BatchSizer(const Backend& backend, int ranks, u64 chunk_paths, double cost_per_path, double tasks_per_chunk = 1);

  u64 chunk_paths() const { return chunk_paths_; }
  u64 next_size() const;
  void record(u64 paths, double seconds);

 private:
  u64 chunk_paths_;
  double fewest_chunks_;
  double chunks_;
};

// How fast each rank has been lately.
class RankSpeeds {
 public:
  explicit RankSpeeds(int ranks) : paths_(ranks), seconds_(ranks) {}

  void record(int rank, u64 paths, double seconds);
  // Where each rank's share of the batch starts, and then its end. The shares should take equally long.
  std::vector<u64> cuts(PathRange batch, u64 chunk_paths) const;

 private:
  std::vector<double> paths_;
  std::vector<double> seconds_;
};

}  // namespace pathfold
