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

constexpr int kCountingTaskRounds = 128;
constexpr int kSearchesAtOnce = 8;

class CpuCounter final : public PathCounter {
 public:
  CpuCounter(HostPaths paths, int threads) : paths_(std::move(paths)), threads_(threads) {}

  std::vector<double> values_of(PathValue value) override {
    std::vector<double> values(paths_.count());
    for (u64 first = 0; first < values.size(); first += kTilePaths) paths_.read_tile(value, first, &values[first]);
    return values;
  }

  void set_bins(std::span<const PathValue> values, std::span<const double> edges) override {
    values_.assign(values.begin(), values.end());
    edges_.assign(edges.begin(), edges.end());
    densities_ = bin_densities(edges);
    words_.assign(kSections * values.size() * kHistogramWords, 0);
  }

  void count(RoundDeal deal) override {
    const auto rounds = static_cast<int>(paths_.count() / kRoundPaths);
    std::mutex words_lock;
    for_each_task(values_.size() * tasks_in(deal, rounds, kCountingTaskRounds), threads_, [&](std::size_t index) {
      const std::size_t value = index % values_.size();
      const RoundDeal::Task task = task_at(deal, rounds, kCountingTaskRounds, static_cast<int>(index / values_.size()));
      const std::vector<u32> mine = count_task(value, task, deal.hands);
      i64* words = &words_[(task.section * values_.size() + value) * kHistogramWords];
      const std::scoped_lock lock(words_lock);
      for (const u32 amount : mine) *words++ += amount;
    });
  }

  std::vector<i64> counts() override { return words_; }

 private:
  std::vector<u32> count_task(std::size_t value, RoundDeal::Task task, int hands) const {
    static_assert(kCountingTaskRounds * kRoundPaths * kPlacesInBin <= ~u32{0});
    std::vector<u32> words(kHistogramWords);
    std::array<double, kRoundPaths> round{};
    for (int i = 0; i < task.rounds; ++i) {
      for (u64 done = 0; done < kRoundPaths; done += kTilePaths)
        paths_.read_tile(values_[value], (task.first_round + i * hands) * kRoundPaths + done, &round[done]);
      for (u64 done = 0; done < kRoundPaths; done += kSearchesAtOnce) {
        count_values<kSearchesAtOnce>(&round[done], &edges_[value * kFineEdges], &densities_[value * kFineBins],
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
