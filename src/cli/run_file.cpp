#include "cli/run_file.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "core/files.hpp"
#include "io/job_fingerprint.hpp"
#include "io/text_format.hpp"
#include "mpi/agreement.hpp"

namespace pathfold {
namespace {

// A commit does not tell two builds apart, since sources and flags may have changed.
std::string build_fingerprint(const RunRecord& record) {
  std::string program;
  try {
    program = digest(read_file("/proc/self/exe"));
  } catch (const RunError&) {
    // A program may be installed without the right to read it. The plan's fingerprint still covers its kernels.
  }
  return digest(pack(record.version, record.commit, program));
}

// Complete on the root.
std::string device_types(const DeviceInfo& device, Communicator& ranks) {
  const std::vector<std::string> all = ranks.gather(device.backend + " " + device.architecture);
  std::string text;
  for (const std::string& type : std::set(all.begin(), all.end())) text += (text.empty() ? "" : ", ") + type;
  return text;
}

std::optional<std::string> difference(const Fingerprint& earlier, const Fingerprint& now) {
  if (earlier.plan.empty()) return "comes from a kind of run that cannot be continued";
  if (earlier.job != now.job) return "holds another job";
  if (earlier.build != now.build) return "comes from another build of pathfold";
  if (earlier.devices != now.devices) return fmt::format("comes from {}, not {}", earlier.devices, now.devices);
  if (earlier.plan != now.plan) return "comes from a run that chose another time grid or other pilot values";
  return std::nullopt;
}

}  // namespace

RunFile::RunFile(const Options& options, std::optional<OutputFile> output, RunRecord record, double checkpoint_seconds,
                 const DeviceInfo& device, Communicator& ranks, std::chrono::steady_clock::time_point started)
    : options_(options),
      output_(std::move(output)),
      record_(std::move(record)),
      checkpoint_seconds_(checkpoint_seconds),
      ranks_(ranks),
      started_(started) {
  ByteReader(ranks.broadcast(pack(output_ && output_->is_discarded()))).read(is_discarded_);
  const std::string devices = device_types(device, ranks);
  if (ranks.is_root() && !is_discarded_) {
    record_.fingerprint = {job_fingerprint(record_.input), build_fingerprint(record_), devices};
  }
}

void RunFile::note_if_unprotected() {
  if (has_begun_ || is_discarded_ || std::exchange(has_warned_, true)) return;
  note("A multilevel run makes no checkpoints: it starts from the first path, and saves only at its end");
}

void RunFile::begin(const std::string& plan_fingerprint, const TakeUp& take_up) {
  require(!std::exchange(has_begun_, true), "two loops share one checkpoint");
  deferred_.emplace();
  record_.fingerprint.plan = plan_fingerprint;
  std::error_code unknown;
  if (ranks_.is_root() && !options_.fresh && std::filesystem::exists(output_->path(), unknown)) {
    const std::optional<std::string> obstacle = obstacle_to_resuming(take_up);
    note(obstacle
             ? "Starting from the first path: " + *obstacle
             : fmt::format("Continuing from the {} in {}", counted(record_.resumed_paths, "path"), options_.output));
  }
  since_saving_ = {};
}

std::optional<std::string> RunFile::obstacle_to_resuming(const TakeUp& take_up) {
  const std::filesystem::path& path = output_->path();
  const FileIdentity identity = identity_of(path);
  RunRecord earlier;
  try {
    earlier = read_results(path, ResultsPart::fingerprint);
    if (earlier.fingerprint == record_.fingerprint) earlier = read_results(path, ResultsPart::everything);
  } catch (const InputError& error) {
    return error.what();
  }
  std::optional<std::string> obstacle = difference(earlier.fingerprint, record_.fingerprint);
  if (!obstacle) obstacle = take_up(earlier.results);
  if (obstacle) return options_.output + " " + *obstacle;
  record_.resumed_paths = earlier.results.paths;
  output_->supersede(identity);
  return std::nullopt;
}

bool RunFile::is_due_within(double seconds) {
  if (since_saving_.seconds() + seconds < checkpoint_seconds_) return false;
  since_saving_ = {};
  return true;
}

void RunFile::save(Results partial) {
  const u64 paths = partial.paths;
  try {
    write_partial(std::move(partial));
  } catch (const RunError& error) {
    // The disk may have room again by the end, and the last checkpoint is still there.
    print_message(fmt::format("warning: no checkpoint after {}: {}", counted(paths, "path"), error.what()));
  }
  record_.results = {};
}

void RunFile::save_and_stop(std::optional<Results> partial) {
  std::string farewell;
  on_root(ranks_, [&] {
    write_partial(std::move(partial.value()));
    farewell = fmt::format("Stopped by a signal. Saved {} in {}{}. Run the job again to continue.",
                           counted(record_.results.paths, "path"), options_.output, kept_files_text());
  });
  throw AgreedFailure({kExitStopped, farewell});
}

void RunFile::write_partial(Results partial) {
  partial.warnings.insert(
      partial.warnings.begin(),
      fmt::format("These results are partial: the run had not finished after {}. Run the job again to continue.",
                  counted(partial.paths, "path")));
  if (!partial.exact) partial.warnings.emplace_back("Their step bias is reported when the run ends.");
  record_.results = std::move(partial);
  write();
}

void RunFile::save_and_print(Results results) {
  record_.results = std::move(results);
  try {
    write();
  } catch (const RunError&) {
    // The prices may have taken hours.
    print_report(record_, options_.format);
    throw;
  }
  if (!is_discarded_) note("Wrote " + options_.output + kept_files_text());
  print_report(record_, options_.format);
}

void RunFile::write() {
  record_.total_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  for (std::filesystem::path& name : output_->save_over_own(record_, started_)) kept_.push_back(std::move(name));
}

std::string RunFile::kept_files_text() const {
  std::string text;
  for (const std::filesystem::path& name : kept_) text += "; the earlier file is now " + name.string();
  return text;
}

void RunFile::note(const std::string& text) const {
  if (!options_.quiet) print_message(text);
}

}  // namespace pathfold
