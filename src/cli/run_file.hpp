// The results file of `pathfold run`, which is also its checkpoint.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "cli/options.hpp"
#include "cli/stop_signals.hpp"
#include "core/stopwatch.hpp"
#include "engine/checkpoints.hpp"
#include "exec/communicator.hpp"
#include "io/output_file.hpp"

namespace pathfold {

// Every rank has one, and only the root's touches the disk.
class RunFile final : public Checkpoints {
 public:
  // Every rank calls it. Only the root has an `output`. `record` lacks only its results.
  RunFile(const Options& options, std::optional<OutputFile> output, RunRecord record, double checkpoint_seconds,
          const DeviceInfo& device, Communicator& ranks, std::chrono::steady_clock::time_point started);

  // Null if the user wants no file.
  Checkpoints* checkpoints() { return is_discarded_ ? nullptr : this; }
  // For a run that reports progress. Tells the user, once, if it is of a kind that makes no checkpoints.
  void note_if_unprotected();
  // The root calls it with the final results.
  void save_and_print(Results results);

  void begin(const std::string& plan_fingerprint, const TakeUp& take_up) override;
  void end() override { deferred_.reset(); }
  bool is_asked_to_stop() const override { return is_stop_requested(); }
  void save_and_stop(std::optional<Results> partial) override;
  bool is_due_within(double seconds) override;
  void save(Results partial) override;

 private:
  std::optional<std::string> obstacle_to_resuming(const TakeUp& take_up);
  void write_partial(Results partial);
  void write();
  std::string kept_files_text() const;
  void note(const std::string& text) const;

  const Options& options_;
  std::optional<OutputFile> output_;
  RunRecord record_;
  double checkpoint_seconds_;
  Communicator& ranks_;
  std::chrono::steady_clock::time_point started_;
  bool is_discarded_ = false;
  bool has_begun_ = false;
  bool has_warned_ = false;
  Stopwatch since_saving_;
  std::vector<std::filesystem::path> kept_;
  std::optional<DeferredTermination> deferred_;
};

}  // namespace pathfold
