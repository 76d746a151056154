#include "accuracy/level.hpp"

#include <algorithm>
#include <cmath>

#include "core/stopwatch.hpp"
#include "engine/batches.hpp"
#include "engine/rank_reports.hpp"

namespace pathfold {

void Level::extend_to(double paths, Backend& backend, const Machine& machine, RankReport& mine) {
  constexpr int kPathBits = 47;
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
  const u64 first = static_cast<u64>(setup_.number) << kPathBits;
  BatchSizer sizer(backend, ranks.size(), chunk, cost_per_path());
  while (paths_ < end) {
    const Stopwatch this_batch;
    const PathRange batch{first + paths_, first + std::min(end, paths_ + machine.agreed(sizer.next_size()))};
    const PathRange share = share_of(batch, chunk, ranks.rank(), ranks.size());
    std::vector<Sums> sums = executable_->sum({setup_.seed, Purpose::levels}, {&share, 1}, chunk, setup_.centring);
    own_paths_ += share.size();
    mine.simulate_seconds += this_batch.seconds();
    reduce_to_root(sums, ranks);
    if (ranks.is_root()) sums_ += sums[0];
    sizer.record(batch.size(), this_batch.seconds());
    paths_ += batch.size();
  }
  estimates_.clear();
  for (int i = 0; i < kernel_.outputs && ranks.is_root(); ++i) {
    estimates_.push_back(estimate(sums_, i, setup_.centring[i], paths_));
  }
  estimates_ = machine.agreed(estimates_);
}

}  // namespace pathfold
