#include "cpu/cpu_counter.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "core/threads.hpp"
#include "cpu/simd.hpp"
#include "exec/backend.hpp"

namespace pathfold {
namespace {

constexpr u64 kCountingTaskPaths = 1 << 16;
constexpr int kSearchesAtOnce = 8;

class CpuCounter final : public PathCounter {
 public:
  CpuCounter(HostPaths paths, int threads) : paths_(std::move(paths)), threads_(threads) {}

  std::vector<double> values_of(PathValue value) override {
    std::vector<double> values(chunks_in(paths_.count(), kTilePaths) * kTilePaths);
    for (u64 first = 0; first < values.size(); first += kTilePaths) paths_.read_tile(value, first, &values[first]);
    values.resize(paths_.count());
    return values;
  }

  void set_bins(std::span<const PathValue> values, std::span<const double> edges, int sections) override {
    values_.assign(values.begin(), values.end());
    edges_.assign(edges.begin(), edges.end());
    densities_ = bin_densities(edges);
    words_.assign(sections * values.size() * kHistogramWords, 0);
  }

  void count(int section, u64 skipped) override {
    const u64 tasks_per_value = chunks_in(paths_.count(), kCountingTaskPaths);
    std::mutex words_lock;
    for_each_task(values_.size() * tasks_per_value, threads_, [&](std::size_t task) {
      const std::size_t value = task / tasks_per_value;
      const u64 first = task % tasks_per_value * kCountingTaskPaths;
      const std::vector<u32> mine =
          count_part(value, {std::max(first, skipped), std::min(first + kCountingTaskPaths, paths_.count())});
      i64* words = &words_[(section * values_.size() + value) * kHistogramWords];
      const std::scoped_lock lock(words_lock);
      for (const u32 amount : mine) *words++ += amount;
    });
  }

  std::vector<i64> counts() override { return words_; }

 private:
  std::vector<u32> count_part(std::size_t value, PathRange part) const {
    static_assert(kCountingTaskPaths * kPlacesInBin <= ~u32{0});
    std::vector<u32> words(kHistogramWords);
    std::array<double, kTilePaths + kSearchesAtOnce> tile{};
    for (u64 first = part.first / kTilePaths * kTilePaths; first < part.end; first += kTilePaths) {
      paths_.read_tile(values_[value], first, tile.data());
      const int end = static_cast<int>(std::min<u64>(kTilePaths, part.end - first));
      for (int i = static_cast<int>(std::max(first, part.first) - first); i < end; i += kSearchesAtOnce) {
        count_values<kSearchesAtOnce>(&tile[i], end - i, &edges_[value * kFineEdges], &densities_[value * kFineBins],
                                      [&](int word, u32 amount) { words[word] += amount; });
      }
    }
    return words;
  }

  HostPaths paths_;
  int threads_;
  std::vector<PathValue> values_;
  std::vector<double> edges_;
  std::vector<double> densities_;
  std::vector<i64> words_;
};

}  // namespace

std::unique_ptr<PathCounter> make_cpu_counter(HostPaths paths, int threads) {
  return std::make_unique<CpuCounter>(std::move(paths), threads);
}

}  // namespace pathfold
