#include "accuracy/level.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/stopwatch.hpp"
#include "engine/batch_loop.hpp"
#include "engine/run_history.hpp"

namespace pathfold {
namespace {

constexpr int kPathBits = 47;

// Each level has a range of paths to itself.
class LevelWork final : public PathWork {
 public:
  LevelWork(Executable& executable, const Level::Setup& setup) : executable_(executable), setup_(setup) {}

  std::vector<Sums> run(std::span<const PathRange> ranges) override {
    const u64 first = static_cast<u64>(setup_.number) << kPathBits;
    std::vector<PathRange> own;
    for (const PathRange& range : ranges) own.push_back({first + range.first, first + range.end});
    return executable_.sum({setup_.seed, Purpose::levels}, own, setup_.chunk_paths, setup_.centring);
  }

 private:
  Executable& executable_;
  const Level::Setup& setup_;
};

class KernelCode final : public LevelCode {
 public:
  KernelCode(Kernel kernel, u64 chunk_paths) : kernel_(std::move(kernel)), chunk_paths_(chunk_paths) {}

  std::unique_ptr<Executable> load(Backend& backend, Precision precision) const override {
    return backend.load(kernel_, precision);
  }
  void compile_ahead(Backend& backend, Precision precision) const override {
    backend.compile_ahead(kernel_, precision, false);
  }
  double cost_per_path() const override { return pathfold::cost_per_path(kernel_); }
  u64 chunk_paths() const override { return chunk_paths_; }
  std::string fingerprint(const std::vector<Centring>& centring) const override {
    return kernel_fingerprint(kernel_, chunk_paths_, centring);
  }

 private:
  Kernel kernel_;
  u64 chunk_paths_;
};

}  // namespace

std::unique_ptr<LevelCode> code_of_kernel(Kernel kernel, u64 chunk_paths) {
  return std::make_unique<KernelCode>(std::move(kernel), chunk_paths);
}

// Adds each batch to the level.
class Level::Totals final : public Ledger {
 public:
  Totals(Level& level, u64 end, LevelArchive* archive) : level_(level), end_(end), archive_(archive) {}

  u64 limit() const override { return end_; }
  void add(BatchSums batch) override {
    for (std::size_t i = 0; i < batch.ranges.size(); ++i) {
      level_.sums_ += batch.running[i];
      level_.paths_ = batch.ranges[i].end;
    }
  }
  std::function<Results()> snapshot(std::vector<RankReport> ranks) override {
    level_.update_estimates();
    return [results = archive_->checkpoint(level_.fingerprint(), {level_.paths_, level_.sums_}, std::move(ranks))] {
      return results;
    };
  }

 private:
  Level& level_;
  u64 end_;
  LevelArchive* archive_;
};

void Level::extend_to(double paths, Backend& backend, const Machine& machine, RankReport& mine, LevelArchive* archive) {
  const u64 chunk = setup_.chunk_paths;
  const auto wanted = static_cast<u64>(std::ceil(std::clamp(paths, 0.0, std::ldexp(1.0, kPathBits))));
  const u64 end = machine.agreed(chunk * chunks_in(wanted, chunk));
  if (end <= paths_) return;
  const bool is_root = machine.ranks().is_root();
  if (archive != nullptr) {
    if (auto stage = is_root ? archive->restore(fingerprint(), paths_, end) : std::nullopt) {
      paths_ = stage->paths;
      sums_ = std::move(stage->sums);
    }
    paths_ = machine.agreed(paths_);
  }
  if (paths_ < end) simulate_to(end, backend, machine.ranks(), mine, archive);
  if (is_root) update_estimates();
  if (is_root && archive != nullptr) archive->keep(fingerprint(), {paths_, sums_});
  estimates_ = machine.agreed(estimates_);
}

const std::string& Level::fingerprint() {
  if (fingerprint_.empty()) fingerprint_ = std::to_string(setup_.number) + ":" + code_->fingerprint(setup_.centring);
  return fingerprint_;
}

void Level::simulate_to(u64 end, Backend& backend, Communicator& ranks, RankReport& mine, LevelArchive* archive) {
  if (loaded_on_ != &backend) {
    const Stopwatch compiling;
    executable_ = code_->load(backend, setup_.precision);
    loaded_on_ = &backend;
    mine.compile_seconds += compiling.seconds();
  }
  LevelWork work(*executable_, setup_);
  Totals totals(*this, end, archive);
  const Course course{.first_path = paths_,
                      .sizer = BatchSizer(backend, ranks.size(), setup_.chunk_paths, cost_per_path()),
                      .checkpoints = archive != nullptr ? &archive->checkpoints() : nullptr};
  // The caller counts the paths of the levels that it keeps.
  const u64 counted = mine.paths;
  run_batches(work, totals, course, ranks, mine);
  own_paths_ += std::exchange(mine.paths, counted) - counted;
  paths_ = end;
}

void Level::update_estimates() {
  estimates_.clear();
  for (std::size_t i = 0; i < setup_.centring.size(); ++i)
    estimates_.push_back(estimate(sums_, i, setup_.centring[i], paths_));
}

}  // namespace pathfold
