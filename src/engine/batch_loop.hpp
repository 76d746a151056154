// The one loop over batches of paths. It shares each batch among the ranks by their speeds, and brings their sums to
// the root and writes checkpoints while the devices work on the next.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/batches.hpp"
#include "engine/checkpoints.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

// Integers that add up over paths, in any order.
struct Tally {
  Sums sums;
  std::vector<i64> counts;  // such as the bins of histograms

  // An empty tally takes the other's shape.
  void add(Tally other);
  void subtract(const Tally& part);
};

// What each rank does with its paths. The loop calls it on the caller's thread.
class PathWork {
 public:
  virtual ~PathWork() = default;

  // The running sums of each range, which travel after every batch. The ranges adjoin, and some may be empty.
  virtual std::vector<Sums> run(std::span<const PathRange> ranges) = 0;
  // What else has built up since it was last taken: bulk that travels only for a look at the errors, a checkpoint or
  // the end. Every rank gives the same shape, even one that has had no paths.
  virtual Tally take_held() { return {}; }
  // If true, every rank gets all paths, and `run` may talk to the others to divide the work.
  virtual bool divides_itself() const { return false; }
};

// The sums of all ranks for one batch.
struct BatchSums {
  std::vector<PathRange> ranges;  // cut at the milestones, if asked for; none if only `held` was fetched
  std::vector<Sums> running;      // of each range
  std::optional<Tally> held;      // of all paths so far that no earlier batch has brought
};

// Keeps the root's totals. The loop calls it on any thread, one call at a time.
class Ledger {
 public:
  virtual ~Ledger() = default;

  // No batch passes this path, and one that ends there brings what is held. The loop ends unless that moves the limit.
  virtual u64 limit() const = 0;
  // In the order of the paths.
  virtual void add(BatchSums batch) = 0;
  // Copies the totals for a checkpoint. The function that it returns may run while further batches are added.
  virtual std::function<Results()> snapshot(std::vector<RankReport> ranks) = 0;
};

// Adds up the paths before `end`, and makes no checkpoints.
class PlainLedger : public Ledger {
 public:
  explicit PlainLedger(u64 end) : end_(end) {}

  u64 limit() const override { return end_; }
  void add(BatchSums batch) override;
  std::function<Results()> snapshot(std::vector<RankReport> /*ranks*/) override { return {}; }

  Tally running;
  Tally held;

 private:
  u64 end_;
};

struct Course {
  u64 first_path = 0;
  BatchSizer sizer;
  bool cuts_at_milestones = false;
  Checkpoints* checkpoints = nullptr;  // between its `begin` and `end`
};

// Every rank calls it, and only the root's ledger is used. It adds this rank's paths and time to `mine`.
void run_batches(PathWork& work, Ledger& ledger, const Course& course, Communicator& ranks, RankReport& mine);

}  // namespace pathfold
