// Cutting a run's paths into batches, and a batch into each rank's ranges. Every cut falls between two chunks.
#pragma once

#include <deque>
#include <span>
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
  // Smaller towards the end, so that ranks whose speeds wander still finish together.
  u64 tapered_size(u64 paths_left) const;
  void record(u64 paths, double seconds);
  void shorten_to(double seconds);

 private:
  u64 size_of(double chunks) const;

  u64 chunk_paths_;
  double fewest_chunks_;
  double chunks_;
  double seconds_;
};

// Cuts batches so that all ranks should finish them together, given their recent speeds and the work that they still
// have. Its clock is worked out from the times that they report.
class Dealer {
 public:
  Dealer(int ranks, u64 chunk_paths) : chunk_paths_(chunk_paths), ranks_(ranks) {}

  // Where each rank's share of the batch starts, and then its end.
  std::vector<u64> deal(PathRange batch);
  // What each rank took for the oldest batch that has not been recorded.
  void record(std::span<const double> seconds);

 private:
  struct Rank {
    double paths = 0;  // these two forget the distant past
    double seconds = 0;
    double finished_at = 0;
  };
  struct Dealt {
    std::vector<u64> cuts;
    double at = 0;
  };

  double mean_speed() const;

  u64 chunk_paths_;
  std::vector<Rank> ranks_;
  std::deque<Dealt> under_way_;
  double now_ = 0;  // when the last recorded batch ended
};

}  // namespace pathfold
