// One kernel of a ladder of grids, and the sums of its paths so far.
#pragma once

#include <memory>
#include <vector>

#include "accuracy/level_archive.hpp"
#include "accuracy/machine.hpp"
#include "engine/results.hpp"

namespace pathfold {

// What a level runs: one kernel, or the rows of many.
class LevelCode {
 public:
  virtual ~LevelCode() = default;

  virtual std::unique_ptr<Executable> load(Backend& backend, Precision precision) const = 0;
  virtual void compile_ahead(Backend& backend, Precision precision) const = 0;
  virtual double cost_per_path() const = 0;
  virtual u64 chunk_paths() const = 0;
  // Only levels that make checkpoints need it.
  virtual std::string fingerprint(const std::vector<Centring>& centring) const = 0;
};

std::unique_ptr<LevelCode> code_of_kernel(Kernel kernel, u64 chunk_paths);

class Level {
 public:
  struct Setup {
    Precision precision = Precision::double_;
    u64 seed = 0;
    int number = 0;  // levels of different numbers share no draw
    u64 chunk_paths = 0;
    std::vector<Centring> centring;
  };

  Level(std::unique_ptr<LevelCode> code, Setup setup)
      : code_(std::move(code)), setup_(std::move(setup)), sums_(setup_.centring.size()) {}
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;

  double cost_per_path() const { return code_->cost_per_path() + 1; }
  double paths() const { return static_cast<double>(paths_); }
  u64 own_paths() const { return own_paths_; }  // of this rank
  u64 chunk_paths() const { return setup_.chunk_paths; }
  // The same on every rank. Its figures are NaN if a path's value was not finite.
  const Estimate& of(int output) const { return estimates_.at(output); }

  void compile_ahead(Backend& backend) const { code_->compile_ahead(backend, setup_.precision); }
  // Every rank calls it. Adds paths until there are the root's `paths`, rounded up to whole chunks, and its
  // times to `mine`. With an archive it makes checkpoints, and skips the paths that an earlier run has done.
  void extend_to(double paths, Backend& backend, const Machine& machine, RankReport& mine,
                 LevelArchive* archive = nullptr);
  // Frees the device's memory until it is extended again.
  void unload() {
    executable_.reset();
    loaded_on_ = nullptr;
  }
  // Of all that decides its sums.
  const std::string& fingerprint();

 private:
  class Totals;

  void simulate_to(u64 end, Backend& backend, Communicator& ranks, RankReport& mine, LevelArchive* archive);
  void update_estimates();

  std::unique_ptr<LevelCode> code_;
  Setup setup_;
  const Backend* loaded_on_ = nullptr;
  std::unique_ptr<Executable> executable_;
  u64 paths_ = 0;
  u64 own_paths_ = 0;
  std::string fingerprint_;
  Sums sums_;
  std::vector<Estimate> estimates_;
};

}  // namespace pathfold
