#include "engine/resumable_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/bytes.hpp"

namespace pathfold {

ResumableRun::ResumableRun(Checkpoints* checkpoints, const Simulation& settings, u64 chunk_paths, StoppingRule stopping)
    : checkpoints_(checkpoints), paths_(settings.paths), chunk_paths_(chunk_paths), stopping_(stopping) {}

Resumption ResumableRun::begin(const std::function<std::string()>& plan_fingerprint, Communicator& ranks,
                               std::vector<ConvergencePoint>& convergence) {
  Resumption resumption;
  if (checkpoints_ == nullptr) return resumption;
  checkpoints_->begin(ranks.is_root() ? plan_fingerprint() : "", [&](Results& earlier) {
    const u64 first = (earlier.paths - 1) / chunk_paths_ * chunk_paths_;
    std::optional<std::string> obstacle = replay(earlier, first, convergence);
    if (!obstacle) resumption = {{first, earlier.paths}, std::move(earlier.accumulators.sums)};
    return obstacle;
  });
  ByteReader(ranks.broadcast(pack(resumption.redone))).read(resumption.redone);
  first_ = resumption.redone.first;
  return resumption;
}

// The stopping rule sees the earlier prices again, so a new target chooses the counts that it would have chosen itself.
std::optional<std::string> ResumableRun::replay(const Results& earlier, u64 first,
                                                std::vector<ConvergencePoint>& convergence) {
  if (earlier.paths > paths_) return fmt::format("holds {} paths, and the job asks for {}", earlier.paths, paths_);
  ByteReader reader(earlier.accumulators.history);
  std::vector<Look> looks(reader.next<std::size_t>());
  for (Look& look : looks) reader.read(look.paths, look.prices);
  std::erase_if(looks, [&](const Look& look) { return look.paths > first; });

  StoppingRule stopping = stopping_;
  while (stopping.next_look() <= first) {
    const auto look = std::ranges::find(looks, stopping.next_look(), &Look::paths);
    if (look == looks.end()) return "lacks the errors at the path counts where this target_error looks";
    if (stopping.look(look->prices)) return "holds more paths than this target_error needs";
  }
  stopping_ = stopping;
  looks_ = std::move(looks);

  convergence.resize(reader.next<std::size_t>());
  for (ConvergencePoint& point : convergence) {
    reader.read(point.paths, point.portfolio_price, point.portfolio_std_error, point.prices, point.std_errors);
  }
  std::erase_if(convergence, [&](const ConvergencePoint& point) { return point.paths > first; });
  return std::nullopt;
}

bool ResumableRun::look(std::vector<Estimate> prices) {
  const u64 paths = stopping_.next_look();
  const bool is_over = stopping_.look(prices);
  if (checkpoints_ != nullptr) looks_.push_back({paths, std::move(prices)});
  return is_over;
}

void ResumableRun::before_batch(u64 done, const std::function<std::optional<Results>()>& results_so_far) {
  // Until the first batch is in, the earlier file holds more than this run does.
  if (checkpoints_ == nullptr || done == first_) return;
  const Pause pause = checkpoints_->pause();
  if (pause != Pause::none) checkpoints_->save(results_so_far(), pause);
}

std::string ResumableRun::history(std::span<const ConvergencePoint> convergence) const {
  if (checkpoints_ == nullptr) return {};
  std::string bytes = pack(looks_.size());
  for (const Look& look : looks_) bytes += pack(look.paths, look.prices);
  bytes += pack(convergence.size());
  for (const ConvergencePoint& point : convergence) {
    bytes += pack(point.paths, point.portfolio_price, point.portfolio_std_error, point.prices, point.std_errors);
  }
  return bytes;
}

void ResumableRun::end() {
  if (checkpoints_ != nullptr) checkpoints_->end();
}

Results partial_copy(Results results, u64 paths) {
  results.paths = paths;
  results.partial = true;
  return results;
}

void subtract(Sums& sums, const Sums& part) {
  require(sums.outputs() == part.outputs(), "sums of different programs");
  std::ranges::transform(sums.words(), part.words(), sums.words().begin(), std::minus());
  sums.carry();
}

}  // namespace pathfold
