// The results file of `pathfold run`, which is also its checkpoint.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "cli/options.hpp"
#include "cli/stop_signals.hpp"
#include "core/stopwatch.hpp"
#include "engine/checkpoints.hpp"
#include "engine/job.hpp"
#include "exec/communicator.hpp"
#include "io/output_file.hpp"

namespace pathfold {

// Every rank has one, and only the root's touches the disk.
class RunFile final : public Checkpoints {
 public:
  // Every rank calls it. Only the root has an `output`. `record` lacks only its results.
  RunFile(const Options& options, std::optional<OutputFile> output, RunRecord record, const Simulation& settings,
          const DeviceInfo& device, Communicator& ranks, std::chrono::steady_clock::time_point started);

  // Null if there is no file to read or to write.
  Checkpoints* checkpoints() { return is_discarded_ && options_.parts_to_merge.empty() ? nullptr : this; }
  // The root calls it with the final results.
  void save_and_print(Results results);

  void begin(const std::string& plan_fingerprint, const TakeUp& take_up) override;
  void end() override { deferred_.reset(); }
  void abandon() override;
  bool is_asked_to_stop() const override { return is_stop_requested(); }
  void save_and_stop(std::optional<Results> partial) override;
  double interval() const override { return settings_.checkpoint_seconds; }
  bool is_due_within(double seconds) override;
  void save(Results partial) override;

 private:
  bool has_earlier_file() const;
  std::optional<std::string> obstacle_to_resuming(const TakeUp& take_up);
  bool resumes_merge(const TakeUp& take_up);
  void take_up_parts(const TakeUp& take_up);
  void note_continuing() const;
  void write_partial(Results partial);
  void write();
  std::string kept_files_text() const;
  void note(const std::string& text) const;

  const Options& options_;
  std::optional<OutputFile> output_;
  RunRecord record_;
  const Simulation& settings_;
  Communicator& ranks_;
  std::chrono::steady_clock::time_point started_;
  bool is_discarded_ = false;
  bool has_begun_ = false;
  Stopwatch since_saving_;
  std::vector<std::filesystem::path> kept_;
  std::optional<DeferredTermination> deferred_;
};

}  // namespace pathfold
