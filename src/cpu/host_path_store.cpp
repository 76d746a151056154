#include "cpu/host_path_store.hpp"

#include <hwy/aligned_allocator.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <mutex>
#include <new>

#include "core/bytes.hpp"
#include "core/threads.hpp"
#include "cpu/column_simd.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/workers.hpp"

namespace pathfold {
namespace {

// Aligned numbers that are not cleared. Mapping small pages would take a third of a training's time.
template <class Number>
class NumberRoom {
 public:
  Number* data() const { return numbers_.get(); }

  void make_room(std::size_t count) {
    constexpr std::size_t kLargePageBytes = 2 << 20;
    if (count <= size_) return;
    numbers_.reset();
    numbers_ = hwy::AllocateAligned<Number>(size_ = count);
    if (!numbers_) throw std::bad_alloc();
    void* first = data();
    std::size_t bytes = count * sizeof(Number);
    // Only advice, so a refusal does no harm.
    if (std::align(kLargePageBytes, kLargePageBytes, first, bytes) != nullptr)
      ::madvise(first, bytes / kLargePageBytes * kLargePageBytes, MADV_HUGEPAGE);
  }

 private:
  hwy::AlignedFreeUniquePtr<Number[]> numbers_;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t size_ = 0;
};

// Trains one set after another, in the same memory.
class SetTrainer {
 public:
  SetTrainer(int threads, Communicator& ranks) : threads_(threads), ranks_(ranks), columns_(threads) {}

  Fits fit(const TrainingSet& set) {
    record(set);
    Fits fits;
    for (int date = 0; date < std::ssize(set.dates); ++date) {
      const Fits fit = agree_on_fit(set, date, moments_of(set, date, fits));
      fits.insert(fits.end(), fit.begin(), fit.end());
    }
    return fits;
  }

 private:
  // One cache line more than a column, or all of them would compete for the same few sets of the cache.
  static constexpr int kStride = kRoundPaths + 8;

  Recorded* inputs_at(int date, u64 round) const {
    return inputs_.data() + (date * round_count_ + round) * round_size_;
  }
  double* values_at(u64 round) const { return values_.data() + round * kRoundPaths; }

  void record(const TrainingSet& set) {
    const u64 all = set.paths / kRoundPaths;
    const u64 first = all * ranks_.rank() / ranks_.size();
    round_count_ = all * (ranks_.rank() + 1) / ranks_.size() - first;
    round_size_ = set.design.inputs * kRoundPaths;
    // The round after the last is only asked for, never read.
    inputs_.make_room((set.dates.size() * round_count_ + 1) * round_size_);
    values_.make_room(round_count_ * kRoundPaths);
    const std::unique_ptr<Executable> executable = cpu_->load(set.kernel, set.precision);
    for_each_task(round_count_, threads_, [&](u64 round) {
      const u64 start = (first + round) * kRoundPaths;
      const std::vector<double> sample = executable->sample(set.stream, {start, start + kRoundPaths});
      const auto column = [&](int output) { return &sample[output * kRoundPaths]; };
      std::transform(column(set.value), column(set.value) + kRoundPaths, values_at(round),
                     [](double value) { return static_cast<Recorded>(value); });
      for (int date = 0; date < std::ssize(set.dates); ++date) {
        Recorded* to = inputs_at(date, round);
        for (const int output : set.dates[date].outputs) to = std::copy_n(column(output), kRoundPaths, to);
      }
    });
  }

  // Each round is summed in a fixed order, and the rounds exactly. Moment m is power m % kMoments + 1 of an output.
  Sums moments_of(const TrainingSet& set, int date, const Fits& fits) {
    constexpr u64 kRoundsWorthAThread = 8;
    const FitShape shape = set.design.shape;
    const int size = shape.terms + 1;
    Sums total((moments_in(shape) + kMoments - 1) / kMoments);
    const std::size_t outputs = total.outputs();
    const auto fit_of = [&](std::ptrdiff_t of) { return of < 0 ? nullptr : &fits[of * fit_size(shape)]; };
    const double later_sign = date == 0 || !set.checks_boundaries ? 0 : set.dates[date - 1].is_holders ? -1 : 1;
    std::mutex total_lock;
    std::atomic<int> next_worker = 0;
    std::atomic<u64> next_round = 0;
    run_path_workers(std::clamp(static_cast<int>(round_count_ / kRoundsWorthAThread), 1, threads_), [&] {
      NumberRoom<double>& columns = columns_[next_worker++];
      columns.make_room(static_cast<std::size_t>(size) * kStride);
      std::vector<double> products(static_cast<std::size_t>(size) * size);
      Sums mine(outputs);
      const auto add = [&](int moment, double term) { mine.add(moment / kMoments, moment % kMoments + 1, term); };
      for (u64 round = next_round++; round < round_count_; round = next_round++) {
        const RoundOnDate on_date{set.design,
                                  values_at(round),
                                  inputs_at(date, round),
                                  fit_of(set.dates[date].guide),
                                  date > 0 ? inputs_at(date - 1, round) : nullptr,
                                  fit_of(date - 1),
                                  later_sign};
        std::array<double, kFurtherMoments> further{};
        loops_.make_columns(columns.data(), kStride, further.data(), on_date);
        for (int i = 0; i < kFurtherMoments; ++i) add(products_in(shape) + i, further[i]);
        loops_.dot_products(products.data(), columns.data(), size, kStride);
        for (int i = 0; i < size; ++i) {
          for (int j = 0; j <= i; ++j) add(moment_of(i, j), products[i * size + j]);
        }
      }
      const std::scoped_lock lock(total_lock);
      total += mine;
    });
    return total;
  }

  // One reduction of integers a date. The root solves for all.
  Fits agree_on_fit(const TrainingSet& set, int date, Sums sums) {
    const FitShape shape = set.design.shape;
    ranks_.reduce_sum(sums.words());
    Fits fit(fit_size(shape));
    if (ranks_.is_root()) {
      std::vector<double> moments;
      for (int moment = 0; moment < moments_in(shape); ++moment) {
        const auto [output, power] = std::pair(moment / kMoments, moment % kMoments + 1);
        moments.push_back(sums.rejected(output, power) != 0 ? NAN : static_cast<double>(sums.total(output, power)));
      }
      fit_alone(shape, moments.data(), set.dates[date].is_holders, fit.data());
    }
    return ByteReader(ranks_.broadcast(pack(fit))).next<Fits>();
  }

  int threads_;
  Communicator& ranks_;
  std::unique_ptr<Backend> cpu_ = make_cpu_backend(1);
  ColumnLoops loops_ = choose_column_loops();
  std::vector<NumberRoom<double>> columns_;  // by thread
  NumberRoom<Recorded> inputs_;              // [date][round][input][path]
  NumberRoom<double> values_;
  u64 round_count_ = 0;
  u64 round_size_ = 0;
};

class HostPathStore final : public PathStore {
 public:
  HostPathStore(int threads, Communicator& ranks) : threads_(threads), ranks_(ranks) {}

  // Threads gain more from whole sets than from shares of each date.
  std::vector<Fits> fit(std::span<const TrainingSet> sets) override {
    u64 most_bytes = 1;
    for (const TrainingSet& set : sets) most_bytes = std::max(most_bytes, set.recorded_bytes());
    const u64 most_together = ranks_.size() > 1 ? 1 : std::min<u64>(threads_, kMostBytesTogether / most_bytes);
    const auto together = static_cast<int>(std::max<u64>(std::min<u64>(most_together, sets.size()), 1));
    std::vector<Fits> fits(sets.size());
    std::atomic<std::size_t> next = 0;
    run_on_threads(together, [&] {
      SetTrainer trainer(threads_ / together, ranks_);
      for (std::size_t i = next++; i < sets.size(); i = next++) fits[i] = trainer.fit(sets[i]);
    });
    return fits;
  }

 private:
  int threads_;
  Communicator& ranks_;
};

}  // namespace

std::unique_ptr<PathStore> make_host_path_store(int threads, Communicator& ranks) {
  return std::make_unique<HostPathStore>(threads, ranks);
}

}  // namespace pathfold
