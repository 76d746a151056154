#include "engine/batches.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace pathfold {
namespace {

constexpr u64 kFirstMilestone = 4096;
constexpr double kFirstBatchSeconds = 0.05;
constexpr double kBatchSeconds = 0.25;
constexpr double kLargestGrowth = 16;
// Fills every device a few times over, so that little time goes to a batch's ragged end.
constexpr double kFewestWaves = 4;
// The weight that a rank's past keeps after each batch.
constexpr double kMemoryOfSpeed = 0.7;
// A rank that has stalled once must get enough paths to show that it has recovered.
constexpr double kLeastShareOfMean = 1.0 / 256;

}  // namespace

bool is_milestone(u64 paths, u64 chunk_paths) {
  return std::has_single_bit(paths) && paths >= std::max(kFirstMilestone, chunk_paths);
}

std::vector<PathRange> split_at_milestones(PathRange batch, u64 chunk_paths) {
  std::vector<PathRange> ranges;
  while (batch.size() > 0) {
    const u64 end = std::min(batch.end, std::max({std::bit_ceil(batch.first + 1), kFirstMilestone, chunk_paths}));
    ranges.push_back({batch.first, end});
    batch.first = end;
  }
  return ranges;
}

PathRange share_of(PathRange range, u64 chunk_paths, int rank, int ranks) {
  const u64 chunks = chunks_in(range.size(), chunk_paths);
  const auto start_of = [&](u64 taker) {
    const u64 before = chunks / ranks * taker + std::min(taker, chunks % ranks);
    return std::min(range.first + before * chunk_paths, range.end);
  };
  return {start_of(rank), start_of(rank + 1)};
}

BatchSizer::BatchSizer(const Backend& backend, int ranks, u64 chunk_paths, double cost_per_path, double tasks_per_chunk)
    : chunk_paths_(chunk_paths),
      fewest_chunks_(std::ceil(kFewestWaves * backend.chunks_at_once() / tasks_per_chunk) * ranks),
      chunks_(kFirstBatchSeconds * backend.nominal_speed() * ranks /
              ((cost_per_path + 1) * static_cast<double>(chunk_paths))) {}

u64 BatchSizer::next_size() const {
  return chunk_paths_ *
         static_cast<u64>(std::min(std::max(chunks_, fewest_chunks_), static_cast<double>(kMaxRangeChunks)));
}

void BatchSizer::record(u64 paths, double seconds) {
  chunks_ = static_cast<double>(chunks_in(paths, chunk_paths_)) * std::min(kBatchSeconds / seconds, kLargestGrowth);
}

void RankSpeeds::record(int rank, u64 paths, double seconds) {
  if (paths == 0 || seconds <= 0) return;
  paths_[rank] = kMemoryOfSpeed * paths_[rank] + static_cast<double>(paths);
  seconds_[rank] = kMemoryOfSpeed * seconds_[rank] + seconds;
}

std::vector<u64> RankSpeeds::cuts(PathRange batch, u64 chunk_paths) const {
  const double all_seconds = std::accumulate(seconds_.begin(), seconds_.end(), 0.0);
  const double mean = all_seconds > 0 ? std::accumulate(paths_.begin(), paths_.end(), 0.0) / all_seconds : 1;
  std::vector<double> before{0};
  for (std::size_t rank = 0; rank < paths_.size(); ++rank) {
    const double speed = seconds_[rank] > 0 ? paths_[rank] / seconds_[rank] : mean;
    before.push_back(before.back() + std::max(speed, kLeastShareOfMean * mean));
  }
  const auto chunks = static_cast<double>(chunks_in(batch.size(), chunk_paths));
  std::vector<u64> cuts;
  for (const double speed : before) {
    const auto taken = static_cast<u64>(std::ceil(chunks * speed / before.back()));
    cuts.push_back(std::min(batch.first + taken * chunk_paths, batch.end));
  }
  return cuts;
}

}  // namespace pathfold
