#include "accuracy/level.hpp"

#include <algorithm>
#include <cmath>

#include "core/stopwatch.hpp"
#include "engine/batch_loop.hpp"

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

}  // namespace

void Level::extend_to(double paths, Backend& backend, const Machine& machine, RankReport& mine) {
  const u64 chunk = setup_.chunk_paths;
  const auto wanted = static_cast<u64>(std::ceil(std::clamp(paths, 0.0, std::ldexp(1.0, kPathBits))));
  const u64 end = machine.agreed(chunk * chunks_in(wanted, chunk));
  if (end <= paths_) return;
  if (loaded_on_ != &backend) {
    const Stopwatch compiling;
    executable_ = backend.load(kernel_, setup_.precision);
    loaded_on_ = &backend;
    mine.compile_seconds += compiling.seconds();
  }

  Communicator& ranks = machine.ranks();
  LevelWork work(*executable_, setup_);
  PlainLedger ledger(end);
  RankReport used;
  run_batches(work, ledger, {paths_, BatchSizer(backend, ranks.size(), chunk, cost_per_path())}, ranks, used);
  own_paths_ += used.paths;
  mine.simulate_seconds += used.simulate_seconds;
  if (ranks.is_root()) sums_ += ledger.running.sums;
  paths_ = end;
  estimates_.clear();
  for (int i = 0; i < kernel_.outputs && ranks.is_root(); ++i) {
    estimates_.push_back(estimate(sums_, i, setup_.centring[i], paths_));
  }
  estimates_ = machine.agreed(estimates_);
}

}  // namespace pathfold
