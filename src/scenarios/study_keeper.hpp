// Keeps the progress of scenarios and distributions in the checkpoints of the run that they follow.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "engine/checkpoints.hpp"
#include "engine/simulate.hpp"
#include "scenarios/solo_tasks.hpp"

namespace pathfold {

// Each study packs its own. Only the root has any.
struct StudyStates {
  std::string scenarios;
  std::string distribution;
};

// The prices' loop takes it for its checkpoints, and so carries an earlier run's studies along. Its own `end` does
// nothing, so that signals stay deferred while the studies run.
class StudyKeeper final : public Checkpoints {
 public:
  // `store` may be null.
  explicit StudyKeeper(Checkpoints* store) : store_(store) {}

  void begin(const std::string& plan_fingerprint, const TakeUp& take_up) override;
  void end() override {}
  void abandon() override;
  double interval() const override { return store_->interval(); }
  bool is_asked_to_stop() const override { return store_->is_asked_to_stop(); }
  void save_and_stop(std::optional<Results> partial) override;
  bool is_due_within(double seconds) override { return store_->is_due_within(seconds); }
  void save(Results partial) override;

  // False if the run makes no checkpoints.
  bool is_keeping() const { return has_begun_; }
  // The finished prices, on the root. They must outlive the studies.
  void set_prices(const Results* prices) { prices_ = prices; }
  // A checkpoint of those prices. It gets the states when it is saved.
  Results partial_prices() const;
  // Every rank calls it between two loops. If a checkpoint is due or a signal has come, the root calls `update` first.
  void pause(Communicator& ranks, const std::function<void()>& update);
  // Every rank calls it last.
  void finish(Results* results);

  StudyStates states;

 private:
  void attach(Results& results) const;

  Checkpoints* store_;
  const Results* prices_ = nullptr;
  bool has_begun_ = false;
};

// What a study needs of its run.
struct StudyContext {
  Backend& backend;
  Communicator& ranks;
  int threads;
  StudyKeeper& keeper;
  // Takes the paths done, of how many, and those that an earlier run did.
  std::function<void(u64, u64, u64)> on_progress;
  Trainer train;
};

}  // namespace pathfold
