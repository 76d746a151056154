#include "accuracy/level_archive.hpp"

#include <fmt/core.h>

#include "engine/packed_sums.hpp"

namespace pathfold {

LevelArchive::LevelArchive(Checkpoints& checkpoints, const std::string& fingerprint, const Simulation& settings,
                           Report report)
    : checkpoints_(checkpoints), settings_(settings), report_(std::move(report)) {
  checkpoints.begin(fingerprint, [this](Results& earlier) { return take_up(earlier); });
}

std::optional<LevelArchive::Stage> LevelArchive::restore(const std::string& level, u64 done, u64 end) {
  const auto after = stages_.upper_bound({level, end});
  if (after == stages_.upper_bound({level, done})) return std::nullopt;
  const auto& [key, sums] = *std::prev(after);
  restored_paths_ += key.second - done;
  return Stage{key.second, sums};
}

void LevelArchive::keep(const std::string& level, const Stage& stage) {
  const Key key{level, stage.paths};
  stages_[key] = stage.sums;
  if (key == mid_round_) mid_round_ = {};
}

Results LevelArchive::checkpoint(const std::string& level, const Stage& stage, std::vector<RankReport> ranks) {
  stages_.erase(std::exchange(mid_round_, {}));
  if (const Key key{level, stage.paths}; stages_.try_emplace(key, stage.sums).second) mid_round_ = key;
  Results results = report_(std::move(ranks));
  results.accumulators.history = packed();
  return results;
}

std::string LevelArchive::packed() const {
  std::string bytes = pack(settings_.variance.target, mid_round_.first, mid_round_.second, stages_.size());
  for (const auto& [key, sums] : stages_) bytes += pack(key.first, key.second) + pack_sums(sums);
  return bytes;
}

// Any stage is safe to use. But a run that asks for less would replace better results.
std::optional<std::string> LevelArchive::take_up(Results& earlier) {
  if (earlier.paths > settings_.paths)
    return fmt::format("holds {} paths, and the job asks for {}", earlier.paths, settings_.paths);
  ByteReader reader(std::move(earlier.accumulators.history));
  const auto before = reader.next<ErrorTarget>();
  const ErrorTarget now = settings_.variance.target;
  if (now.absolute > before.absolute || now.relative > before.relative) return "was made for a tighter target_error";
  reader.read(mid_round_.first, mid_round_.second);
  for (auto count = reader.next<std::size_t>(); count > 0; --count) {
    Key key;
    reader.read(key.first, key.second);
    stages_[key] = next_sums(reader);
  }
  return std::nullopt;
}

}  // namespace pathfold
