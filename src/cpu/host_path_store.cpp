#include "cpu/host_path_store.hpp"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <new>

#include "cpu/column_simd.hpp"
#include "cpu/workers.hpp"

namespace pathfold {
namespace {

using AlignedNumbers = hwy::AlignedFreeUniquePtr<double[]>;  // NOLINT(modernize-avoid-c-arrays)

// A rank may have no rounds, and Highway refuses an empty array.
AlignedNumbers allocate_numbers(std::size_t count) {
  AlignedNumbers numbers = hwy::AllocateAligned<double>(std::max<std::size_t>(count, 1));
  if (!numbers) throw std::bad_alloc();
  return numbers;
}

// A column for each recorded output, and one of the paths' values.
struct StoredRound {
  double* outputs = nullptr;
  double* values = nullptr;

  const double* input(const StoredDate& date, int index) const { return outputs + date.outputs[index] * kRoundPaths; }
};

class RoundSweeper {
 public:
  RoundSweeper(const Design& design, const ColumnLoops& loops)
      : design_(design),
        loops_(loops),
        size_(design.row_size()),
        columns_(allocate_numbers(static_cast<std::size_t>(size_ + 3) * kStride)),
        products_(static_cast<std::size_t>(size_) * size_) {
    std::fill_n(ones(), kRoundPaths, 1.0);
  }

  void settle(const StoredRound& round, const StoredDate& date) {
    make_terms(round, date, ones(), std::ssize(design_.terms));
    double* gain = cleared_spare(0);
    double* rest = cleared_spare(1);
    for (int term = 0; term < std::ssize(design_.terms); ++term) {
      loops_.add_multiple(term < design_.deciding_terms ? gain : rest, date.coefficients[term], column(term));
    }
    loops_.settle(round.values, gain, round.input(date, Design::kStopValue), rest);
  }

  void add_moments(const StoredRound& round, const StoredDate& date, Sums& sums) {
    const double* weights = focused_weights(round, date);
    make_terms(round, date, weights, std::ssize(design_.terms));
    double* excess = column(size_ - 1);
    std::copy_n(round.values, kRoundPaths, excess);
    loops_.add_multiple(excess, -1, round.input(date, Design::kStopValue));
    loops_.multiply(excess, weights, excess);
    loops_.dot_products(products_.data(), column(0), size_, kStride);
    const auto add = [&](int moment, double term) { sums.add(moment / kMoments, moment % kMoments + 1, term); };
    add(design_.count_moment(), static_cast<double>(kRoundPaths - loops_.count_zeros(column(0))));
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j <= i; ++j) add(Design::moment_of(i, j), products_[i * size_ + j]);
    }
  }

 private:
  // One cache line more than a column, or all of them would compete for the same few sets of the cache.
  static constexpr int kStride = kRoundPaths + 8;

  // A row of the design comes first, then the ones and two spare columns.
  double* column(int index) const { return columns_.get() + static_cast<std::ptrdiff_t>(index) * kStride; }
  double* ones() const { return column(size_); }
  double* cleared_spare(int index) const {
    std::fill_n(column(size_ + 1 + index), kRoundPaths, 0.0);
    return column(size_ + 1 + index);
  }

  const double* focused_weights(const StoredRound& round, const StoredDate& date) {
    const double* weights = round.input(date, Design::kWeight);
    make_terms(round, date, weights, design_.deciding_terms);
    double* distance = cleared_spare(0);
    for (int term = 0; term < design_.deciding_terms; ++term)
      loops_.add_multiple(distance, date.focus[term], column(term));
    loops_.focus(distance, weights);
    return distance;
  }

  void make_terms(const StoredRound& round, const StoredDate& date, const double* root, std::ptrdiff_t count) {
    for (int term = 0; term < count; ++term) {
      const auto [parent, input] = design_.terms[term];
      loops_.multiply(column(term), parent < 0 ? root : column(parent), round.input(date, input));
    }
  }

  const Design& design_;
  const ColumnLoops& loops_;
  int size_;
  AlignedNumbers columns_;
  std::vector<double> products_;
};

class HostPathStore final : public PathStore {
 public:
  explicit HostPathStore(Backend& backend) : backend_(backend), threads_(std::max(backend.device().threads, 1)) {}

  void load(const Kernel& kernel, Precision precision, const Design& design) override {
    executable_ = backend_.load(kernel, precision);
    design_ = &design;
    outputs_ = kernel.outputs;
  }

  void record(Stream stream, PathRange range, int value) override {
    require(range.size() % kRoundPaths == 0, "training paths come in whole rounds");
    rounds_.resize(range.size() / kRoundPaths);
    const std::size_t round_size = (outputs_ + 1) * kRoundPaths;
    numbers_.reset();
    numbers_ = allocate_numbers(rounds_.size() * round_size);
    // Several rounds at a time keep every thread busy, without a second copy of them all.
    const std::size_t at_once = threads_;
    for (std::size_t first = 0; first < rounds_.size(); first += at_once) {
      const u64 count = std::min(at_once, rounds_.size() - first);
      const u64 start = range.first + first * kRoundPaths;
      const std::vector<double> sample = executable_->sample(stream, {start, start + count * kRoundPaths});
      std::atomic<u64> next = 0;
      run_path_workers(static_cast<int>(count), [&] {
        for (u64 i = next++; i < count; i = next++) {
          double* to = numbers_.get() + (first + i) * round_size;
          rounds_[first + i] = {to, to + outputs_ * kRoundPaths};
          for (u64 output = 0; output <= outputs_; ++output) {
            const u64 from = output < outputs_ ? output : value;
            to = std::copy_n(&sample[(from * count + i) * kRoundPaths], kRoundPaths, to);
          }
        }
      });
    }
  }

  Sums step_back(const StoredDate* later, const StoredDate& date) override {
    constexpr std::size_t kRoundsWorthAThread = 8;
    Sums total = no_moments(*design_);
    std::mutex total_lock;
    std::atomic<std::size_t> next = 0;
    run_path_workers(std::clamp(static_cast<int>(rounds_.size() / kRoundsWorthAThread), 1, threads_), [&] {
      RoundSweeper sweeper(*design_, loops_);
      Sums mine = no_moments(*design_);
      for (std::size_t round = next++; round < rounds_.size(); round = next++) {
        if (later != nullptr) sweeper.settle(rounds_[round], *later);
        sweeper.add_moments(rounds_[round], date, mine);
      }
      const std::scoped_lock lock(total_lock);
      total += mine;
    });
    return total;
  }

 private:
  Backend& backend_;
  int threads_;
  std::unique_ptr<Executable> executable_;
  const Design* design_ = nullptr;
  ColumnLoops loops_ = choose_column_loops();
  std::size_t outputs_ = 0;
  AlignedNumbers numbers_;
  std::vector<StoredRound> rounds_;
};

}  // namespace

std::unique_ptr<PathStore> make_host_path_store(Backend& backend) { return std::make_unique<HostPathStore>(backend); }

}  // namespace pathfold
