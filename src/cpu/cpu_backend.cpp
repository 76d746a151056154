#include "cpu/cpu_backend.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/errors.hpp"
#include "cpu/chunk_sums.hpp"
#include "cpu/cpu_rows.hpp"
#include "cpu/cpu_trees.hpp"
#include "cpu/interpreter.hpp"
#include "cpu/workers.hpp"

namespace pathfold {
namespace {

constexpr double kOperationsPerThreadSecond = 1e10;

template <class Real>
class CpuExecutable final : public Executable {
 public:
  CpuExecutable(const Kernel& kernel, const TileLoops<Real>& loops, int threads)
      : loaded_(kernel, loops, place_in_tiles(with_settled_regions(kernel))),
        outputs_(kernel.outputs),
        threads_(threads) {}

  std::vector<Sums> sum(Stream stream, std::span<const PathRange> ranges, u64 chunk_paths,
                        std::span<const Centring> centring) override {
    require(centring.size() == outputs_, "each output needs a centring");
    std::vector<u64> chunks_before{0};
    for (const PathRange& range : ranges) {
      require_whole_chunks(range, chunk_paths);
      chunks_before.push_back(chunks_before.back() + chunks_in(range.size(), chunk_paths));
    }

    std::vector<Sums> totals(ranges.size(), Sums(outputs_));
    std::mutex totals_lock;
    std::atomic<u64> next_chunk = 0;
    run_path_workers(threads_for(chunks_before.back()), [&] {
      ChunkSummer summer(loaded_, stream, centring);
      u64 chunk = next_chunk++;
      for (std::size_t i = 0; i < ranges.size(); ++i) {
        if (chunk >= chunks_before[i + 1]) continue;
        Sums mine(outputs_);
        for (; chunk < chunks_before[i + 1]; chunk = next_chunk++) {
          const u64 first = ranges[i].first + (chunk - chunks_before[i]) * chunk_paths;
          summer.add({first, std::min(first + chunk_paths, ranges[i].end)}, mine);
        }
        const std::scoped_lock lock(totals_lock);
        totals[i] += mine;
      }
    });
    return totals;
  }

  std::vector<double> sample(Stream stream, PathRange range) override {
    require_whole_chunks(range, kRoundPaths);
    std::vector<double> values(outputs_ * range.size());
    std::atomic<u64> next_tile = 0;
    run_path_workers(threads_for(chunks_in(range.size(), kTilePaths)), [&] {
      u64 done = 0;
      Interpreter<Real> interpreter(loaded_, stream, [&](int output, const Real* tile) {
        const int count = static_cast<int>(std::min<u64>(kTilePaths, range.size() - done));
        double* to = &values[output * range.size() + done];
        for (int first = 0; first < kPathsPerCall; ++first) {
          const Real* lane = tile + lane_of(first);
          for (int path = first; path < count; path += kPathsPerCall) to[path] = *lane++;
        }
      });
      while ((done = kTilePaths * next_tile++) < range.size()) interpreter.run_tile(range.first + done);
    });
    return values;
  }

 private:
  // Sums one chunk after another, each in a fixed order.
  class ChunkSummer {
   public:
    ChunkSummer(const LoadedKernel<Real>& loaded, Stream stream, std::span<const Centring> centring)
        : sums_(loaded.loops, centring.size()),
          centring_(centring),
          adjoint_(loaded.kernel.projection ? std::make_unique<AdjointMemory<Real>>(loaded.kernel) : nullptr),
          interpreter_(
              loaded, stream,
              [this](int output, Real* values) { sums_.add_tile(output, values, paths_in_tile_, centring_[output]); },
              adjoint_.get()) {}

    void add(PathRange chunk, Sums& sums) {
      for (u64 first = chunk.first; first < chunk.end; first += kTilePaths) {
        paths_in_tile_ = static_cast<int>(std::min<u64>(kTilePaths, chunk.end - first));
        if (adjoint_) adjoint_->begin_tile(paths_in_tile_);
        interpreter_.run_tile(first);
      }
      sums_.move_into(sums);
      if (adjoint_) adjoint_->project_into(sums, centring_, chunk.size());
    }

   private:
    ChunkSums<Real> sums_;
    std::span<const Centring> centring_;
    std::unique_ptr<AdjointMemory<Real>> adjoint_;
    int paths_in_tile_ = 0;
    Interpreter<Real> interpreter_;
  };

  int threads_for(u64 tasks) const { return static_cast<int>(std::min<u64>(threads_, tasks)); }

  LoadedKernel<Real> loaded_;
  std::size_t outputs_;
  int threads_;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(int threads) : threads_(threads) {}

  DeviceInfo device() const override {
    return {.backend = "cpu", .name = processor_name(), .architecture = target_.name, .threads = threads_};
  }

  double nominal_speed() const override { return kOperationsPerThreadSecond * threads_; }
  int chunks_at_once() const override { return threads_; }

  std::unique_ptr<Executable> load(const Kernel& kernel, Precision precision) override {
    if (precision == Precision::single)
      return std::make_unique<CpuExecutable<float>>(kernel, target_.in_single, threads_);
    return std::make_unique<CpuExecutable<double>>(kernel, target_.in_double, threads_);
  }

  std::unique_ptr<RowExecutable> load_rows(const RowProgram& program, Precision precision) override {
    return load_cpu_rows(program, precision, target_, threads_);
  }

  void roll_back(const Forest& forest, Precision precision, TreeTop* tops) override {
    roll_back_on_cpu(forest, precision, threads_, {tops, forest.trees.size()});
  }

 private:
  SimdTarget target_ = choose_simd_target();
  int threads_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(int threads) {
  require(threads > 0, "a back end needs a thread");
  return std::make_unique<CpuBackend>(threads);
}

}  // namespace pathfold
