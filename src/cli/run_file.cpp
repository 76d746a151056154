#include "cli/run_file.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "cli/console.hpp"
#include "cli/parts.hpp"
#include "cli/printing.hpp"
#include "cli/same_launch.hpp"
#include "core/bytes.hpp"
#include "io/job_fingerprint.hpp"
#include "io/text_format.hpp"
#include "mpi/agreement.hpp"

namespace pathfold {
namespace {

// Complete on the root.
std::string device_types(const DeviceInfo& device, Communicator& ranks) {
  const std::vector<std::string> all = ranks.gather(device.backend + " " + device.architecture);
  std::string text;
  for (const std::string& type : std::set(all.begin(), all.end())) text += (text.empty() ? "" : ", ") + type;
  return text;
}

std::string part_warning(const PartOfRun& part) {
  return fmt::format(
      "These results are one part of a run: the paths from {} up to {}, of {}. `pathfold merge` combines the parts.",
      part.first, part.end, part.run_paths);
}

void refuse_part(const std::string& name, const std::optional<std::string>& obstacle) {
  if (obstacle)
    throw InputError({name}, *obstacle + "; merge with the build and the type of device that ran the parts");
}

}  // namespace

RunFile::RunFile(const Options& options, std::optional<OutputFile> output, RunRecord record, const Simulation& settings,
                 const DeviceInfo& device, Communicator& ranks, std::chrono::steady_clock::time_point started)
    : options_(options),
      output_(std::move(output)),
      record_(std::move(record)),
      settings_(settings),
      ranks_(ranks),
      started_(started) {
  ByteReader(ranks.broadcast(pack(output_ && output_->is_discarded()))).read(is_discarded_);
  const std::string devices = device_types(device, ranks);
  if (checkpoints() == nullptr) return;
  on_root(ranks, [&] {
    record_.fingerprint = {job_fingerprint(record_.input), build_fingerprint(), devices};
    if (options.parts_to_merge.empty()) return;
    // The plan is known only after the pilots, which may take long.
    const std::string& name = options.parts_to_merge.front();
    const Fingerprint of_parts = read_results(name, ResultsPart::fingerprint).fingerprint;
    record_.fingerprint.plan = of_parts.plan;
    refuse_part(name, difference(of_parts, record_.fingerprint));
  });
}

void RunFile::begin(const std::string& plan_fingerprint, const TakeUp& take_up) {
  require(!std::exchange(has_begun_, true), "two loops share one checkpoint");
  deferred_.emplace();
  record_.fingerprint.plan = plan_fingerprint;
  if (!options_.parts_to_merge.empty()) {
    on_root(ranks_, [&] { resumes_merge(take_up) ? note_continuing() : take_up_parts(take_up); });
  } else if (ranks_.is_root() && has_earlier_file()) {
    const std::optional<std::string> obstacle = obstacle_to_resuming(take_up);
    obstacle ? note("Starting from the first path: " + *obstacle) : note_continuing();
  }
  since_saving_ = {};
}

void RunFile::abandon() {
  end();
  has_begun_ = false;
  record_.resumed_paths = 0;
}

bool RunFile::has_earlier_file() const {
  std::error_code unknown;
  return !options_.fresh && !is_discarded_ && std::filesystem::exists(output_->path(), unknown);
}

// An earlier merge may have stopped within the scenarios or the distribution.
bool RunFile::resumes_merge(const TakeUp& take_up) {
  return has_earlier_file() && !obstacle_to_resuming([&](Results& earlier) {
           return earlier.paths == settings_.paths ? take_up(earlier) : "lacks paths that the parts have";
         });
}

void RunFile::take_up_parts(const TakeUp& take_up) {
  for (const std::string& name : options_.parts_to_merge) {
    RunRecord part = read_results(name, ResultsPart::everything);
    refuse_part(name, difference(part.fingerprint, record_.fingerprint));
    if (!have_same_study_paths(part.input, record_.input)) {
      throw InputError({name},
                       fmt::format("does not match {}: it has other `paths` under [scenarios] or [distribution]",
                                   options_.parts_to_merge.front()));
    }
    refuse_part(name, take_up(part.results));
    record_.resumed_paths += part.results.paths;
  }
  note(fmt::format("Merging the {} in {}", counted(record_.resumed_paths, "path"),
                   counted(options_.parts_to_merge.size(), "part")));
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
  // With other paths for its studies, the file may hold work that this run will not have.
  if (have_same_study_paths(earlier.input, record_.input)) output_->supersede(identity);
  return std::nullopt;
}

void RunFile::note_continuing() const {
  note(fmt::format("Continuing from the {} in {}", counted(record_.resumed_paths, "path"), options_.output));
}

bool RunFile::is_due_within(double seconds) {
  if (since_saving_.seconds() + seconds < interval()) return false;
  since_saving_ = {};
  return true;
}

void RunFile::save(Results partial) {
  const u64 paths = partial.paths;
  try {
    write_partial(std::move(partial));
    // The run may be killed before its last word.
    if (!kept_.empty()) note("Wrote a checkpoint in " + options_.output + kept_files_text());
    kept_.clear();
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
  if (const std::optional<PartOfRun>& part = record_.results.part)
    record_.results.warnings.push_back(part_warning(*part));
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
