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
constexpr double kShortestBatchSeconds = 0.01;
constexpr double kLargestGrowth = 16;
constexpr double kSmallestTaper = 0.25;
// Fills every device a few times over, so that little time goes to a batch's ragged end.
constexpr double kFewestWaves = 4;
// The weight that a rank's past keeps after each batch.
constexpr double kMemoryOfSpeed = 0.7;
// Keeps the sum of the shares above zero.
constexpr double kTraceOfAPath = 1e-6;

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
              ((cost_per_path + 1) * static_cast<double>(chunk_paths))),
      seconds_(kBatchSeconds) {}

void BatchSizer::shorten_to(double seconds) {
  seconds_ = std::clamp(seconds, kShortestBatchSeconds, seconds_);
  chunks_ *= seconds_ / kBatchSeconds;
}

u64 BatchSizer::next_size() const { return size_of(chunks_); }

u64 BatchSizer::tapered_size(u64 paths_left) const {
  const auto chunks_left = static_cast<double>(chunks_in(paths_left, chunk_paths_));
  return size_of(std::clamp(chunks_left / 2, kSmallestTaper * chunks_, chunks_));
}

u64 BatchSizer::size_of(double chunks) const {
  return chunk_paths_ *
         static_cast<u64>(std::min(std::max(chunks, fewest_chunks_), static_cast<double>(kMaxRangeChunks)));
}

void BatchSizer::record(u64 paths, double seconds) {
  chunks_ = static_cast<double>(chunks_in(paths, chunk_paths_)) * std::min(seconds_ / seconds, kLargestGrowth);
}

std::vector<u64> Dealer::deal(PathRange batch) {
  const double mean = mean_speed();
  std::vector<double> speed;
  for (const Rank& rank : ranks_) speed.push_back(rank.seconds > 0 ? rank.paths / rank.seconds : mean);
  // The paths that each rank could have done by the time it is free.
  std::vector<double> behind;
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    double free_at = ranks_[rank].finished_at;
    for (const auto& [cuts, at] : under_way_)
      free_at = std::max(free_at, at) + static_cast<double>(cuts[rank + 1] - cuts[rank]) / speed[rank];
    behind.push_back(speed[rank] * std::max(free_at - now_, 0.0));
  }
  const double seconds = std::accumulate(behind.begin(), behind.end(), static_cast<double>(batch.size())) /
                         std::accumulate(speed.begin(), speed.end(), 0.0);
  std::vector<double> before{0};
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank)
    before.push_back(before.back() + std::max(speed[rank] * seconds - behind[rank], kTraceOfAPath));

  const auto chunks = static_cast<double>(chunks_in(batch.size(), chunk_paths_));
  std::vector<u64> cuts;
  for (const double paths : before) {
    const auto taken = static_cast<u64>(std::ceil(chunks * (paths / before.back())));
    cuts.push_back(std::min(batch.first + taken * chunk_paths_, batch.end));
  }
  under_way_.push_back({cuts, now_});
  return cuts;
}

void Dealer::record(std::span<const double> seconds) {
  const auto& [cuts, at] = under_way_.front();
  const double mean = mean_speed();
  for (std::size_t i = 0; i < ranks_.size(); ++i) {
    Rank& rank = ranks_[i];
    rank.finished_at = std::max(rank.finished_at, at) + seconds[i];
    now_ = std::max(now_, rank.finished_at);
    // A rank that has stalled and been left out must get another chance to show its speed.
    if (cuts[i + 1] == cuts[i] && rank.paths < mean * rank.seconds) rank.seconds *= kMemoryOfSpeed;
    if (cuts[i + 1] == cuts[i] || seconds[i] <= 0) continue;
    rank.paths = kMemoryOfSpeed * rank.paths + static_cast<double>(cuts[i + 1] - cuts[i]);
    rank.seconds = kMemoryOfSpeed * rank.seconds + seconds[i];
  }
  under_way_.pop_front();
}

double Dealer::mean_speed() const {
  double sum = 0;
  int measured = 0;
  for (const Rank& rank : ranks_) {
    if (rank.seconds <= 0) continue;
    sum += rank.paths / rank.seconds;
    ++measured;
  }
  return measured > 0 ? sum / measured : 1;
}

}  // namespace pathfold
