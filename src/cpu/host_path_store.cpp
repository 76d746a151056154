#include "cpu/host_path_store.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <mutex>

#include "cpu/workers.hpp"

namespace pathfold {
namespace {

// One number for each path of a round. Loops of this fixed length are vectorised.
using RoundColumn = std::array<double, kRoundPaths>;

void multiply_columns(RoundColumn& __restrict out, const RoundColumn& a, const RoundColumn& b) {
  for (u64 path = 0; path < kRoundPaths; ++path) out[path] = a[path] * b[path];
}

void add_multiple(RoundColumn& __restrict out, double factor, const RoundColumn& a) {
  for (u64 path = 0; path < kRoundPaths; ++path) out[path] += factor * a[path];
}

// Its order of adding is fixed here, whatever the width of the processor's vectors.
double dot_product(const RoundColumn& a, const RoundColumn& b) {
  constexpr u64 kParts = 16;
  std::array<double, kParts> parts{};
  for (u64 first = 0; first < kRoundPaths; first += kParts) {
#pragma GCC unroll 16
    for (u64 part = 0; part < kParts; ++part) parts[part] += a[first + part] * b[first + part];
  }
  double total = 0;
  for (const double part : parts) total += part;
  return total;
}

// A round's recorded outputs, as [output][path], and its paths' values.
struct StoredRound {
  std::vector<double> outputs;
  RoundColumn values;
};

class RoundSweeper {
 public:
  explicit RoundSweeper(const Design& design) : design_(design), inputs_(design.inputs), row_(design.row_size()) {
    ones_.fill(1);
  }

  void settle(StoredRound& round, const StoredDate& date) {
    read_inputs(round, date);
    make_terms(ones_);
    RoundColumn gain{};
    RoundColumn rest{};
    for (int term = 0; term < std::ssize(design_.terms); ++term) {
      add_multiple(term < design_.deciding_terms ? gain : rest, date.coefficients[term], row_[term]);
    }
    for (u64 path = 0; path < kRoundPaths; ++path) {
      const double held = round.values[path] - rest[path];
      const double stopped = inputs_[Design::kStopValue][path];
      round.values[path] = gain[path] > 0 ? stopped : held;
    }
  }

  void add_moments(const StoredRound& round, const StoredDate& date, Sums& sums) {
    read_inputs(round, date);
    const RoundColumn weights = focused_weights(date);
    make_terms(weights);
    RoundColumn excess = round.values;
    add_multiple(excess, -1, inputs_[Design::kStopValue]);
    multiply_columns(row_.back(), weights, excess);
    const auto add = [&](int moment, double term) { sums.add(moment / kMoments, moment % kMoments + 1, term); };
    add(design_.count_moment(), static_cast<double>(kRoundPaths - std::ranges::count(row_[0], 0.0)));
    for (int i = 0; i < design_.row_size(); ++i) {
      for (int j = 0; j <= i; ++j) add(Design::moment_of(i, j), dot_product(row_[i], row_[j]));
    }
  }

 private:
  void read_inputs(const StoredRound& round, const StoredDate& date) {
    for (int input = 0; input < design_.inputs; ++input) {
      std::copy_n(&round.outputs[date.outputs[input] * kRoundPaths], kRoundPaths, inputs_[input].begin());
    }
  }

  RoundColumn focused_weights(const StoredDate& date) {
    RoundColumn weights = inputs_[Design::kWeight];
    make_terms(weights);
    RoundColumn distance{};
    for (int term = 0; term < design_.deciding_terms; ++term) add_multiple(distance, date.focus[term], row_[term]);
    for (u64 path = 0; path < kRoundPaths; ++path) weights[path] /= 1 + std::abs(distance[path]);
    return weights;
  }

  void make_terms(const RoundColumn& root) {
    for (std::size_t term = 0; term < design_.terms.size(); ++term) {
      const auto [parent, input] = design_.terms[term];
      multiply_columns(row_[term], parent < 0 ? root : row_[parent], inputs_[input]);
    }
  }

  const Design& design_;
  RoundColumn ones_{};
  std::vector<RoundColumn> inputs_;
  std::vector<RoundColumn> row_;
};

class HostPathStore final : public PathStore {
 public:
  explicit HostPathStore(Backend& backend) : backend_(backend), threads_(std::max(backend.device().threads, 1)) {}

  void load(const Kernel& kernel, Precision precision, const Design& design) override {
    executable_ = backend_.load(kernel, precision);
    design_ = &design;
  }

  void record(Stream stream, PathRange range, int value) override {
    require(range.size() % kRoundPaths == 0, "training paths come in whole rounds");
    rounds_.resize(range.size() / kRoundPaths);
    // Several rounds at a time keep every thread busy, without a second copy of them all.
    const std::size_t at_once = threads_;
    for (std::size_t first = 0; first < rounds_.size(); first += at_once) {
      const u64 count = std::min(at_once, rounds_.size() - first);
      const u64 start = range.first + first * kRoundPaths;
      const std::vector<double> sample = executable_->sample(stream, {start, start + count * kRoundPaths});
      for (u64 i = 0; i < count; ++i) {
        StoredRound& round = rounds_[first + i];
        round.outputs.clear();
        round.outputs.reserve(sample.size() / count);
        for (u64 at = i * kRoundPaths; at < sample.size(); at += count * kRoundPaths) {
          round.outputs.insert(round.outputs.end(), &sample[at], &sample[at] + kRoundPaths);
        }
        std::copy_n(&round.outputs[value * kRoundPaths], kRoundPaths, round.values.begin());
      }
    }
  }

  Sums step_back(const StoredDate* later, const StoredDate& date) override {
    constexpr std::size_t kRoundsWorthAThread = 8;
    Sums total = no_moments(*design_);
    std::mutex total_lock;
    std::atomic<std::size_t> next = 0;
    run_path_workers(std::clamp(static_cast<int>(rounds_.size() / kRoundsWorthAThread), 1, threads_), [&] {
      RoundSweeper sweeper(*design_);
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
  std::vector<StoredRound> rounds_;
};

}  // namespace

std::unique_ptr<PathStore> make_host_path_store(Backend& backend) { return std::make_unique<HostPathStore>(backend); }

}  // namespace pathfold
