// The checkpoints of a multilevel run. A later run takes the same decisions from the same sums, so it needs only each
// level's sums wherever a round ended. A tighter target goes on from the last of them that it passes too.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "engine/checkpoints.hpp"
#include "engine/job.hpp"

namespace pathfold {

// Only the root's has contents.
class LevelArchive {
 public:
  struct Stage {
    u64 paths = 0;
    Sums sums;
  };
  // Gives the results of all levels so far, marked as partial.
  using Report = std::function<Results(std::vector<RankReport>)>;

  // Every rank calls it. It begins the checkpoints, and takes up an earlier run's.
  LevelArchive(Checkpoints& checkpoints, const std::string& fingerprint, const Simulation& settings, Report report);

  Checkpoints& checkpoints() const { return checkpoints_; }

  // A level is named by its fingerprint. This gives its stage with the most paths in (done, end], if any.
  std::optional<Stage> restore(const std::string& level, u64 done, u64 end);
  u64 restored_paths() const { return restored_paths_; }
  // At the end of a round.
  void keep(const std::string& level, const Stage& stage);
  // In the middle of one. Its stage replaces that of the last checkpoint.
  Results checkpoint(const std::string& level, const Stage& stage, std::vector<RankReport> ranks);

  // For Accumulators::history.
  std::string packed() const;

 private:
  using Key = std::pair<std::string, u64>;

  std::optional<std::string> take_up(Results& earlier);

  Checkpoints& checkpoints_;
  const Simulation& settings_;
  Report report_;
  std::map<Key, Sums> stages_;
  Key mid_round_;  // of the last checkpoint's stage, unless a round has ended there
  u64 restored_paths_ = 0;
};

}  // namespace pathfold
