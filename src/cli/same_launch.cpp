#include "cli/same_launch.hpp"

#include <fmt/core.h>

#include "cli/version.hpp"
#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "core/files.hpp"
#include "mpi/agreement.hpp"

namespace pathfold {
namespace {

// Only the root reads files, so the words that name them are all that could differ. Threads and back ends may.
std::string work_fingerprint(const Options& options) {
  std::string bytes = pack(options.command, options.input, options.parts_to_merge, options.output, options.settings,
                           options.folder.value_or(""), options.fresh, options.part, options.parts);
  for (const auto& [name, path] : options.files) bytes += pack(name, path);
  return digest(bytes);
}

}  // namespace

// A commit does not tell two builds apart, since sources and flags may have changed.
std::string build_fingerprint() {
  std::string program;
  try {
    program = digest(read_file("/proc/self/exe"));
  } catch (const RunError&) {
    // A program may be installed without the right to read it. The plan's fingerprint still covers its kernels.
  }
  return digest(pack(std::string(build_version()), std::string(build_commit()), program));
}

void require_same_launch(const Options& options, Communicator& ranks) {
  if (ranks.size() == 1) return;
  const std::vector<RankNote> notes = gather_notes(
      ranks, {fmt::format("{} (commit {}, digest {:.8})", build_version(), build_commit(), build_fingerprint()),
              fmt::format("{} (arguments {:.8})", options.input, work_fingerprint(options))});
  on_root(ranks, [&] {
    if (const std::string builds = disagreement(notes, 0); !builds.empty())
      throw RunError("the ranks run different builds of pathfold: " + builds);
    if (const std::string jobs = disagreement(notes, 1); !jobs.empty()) {
      throw InputError({}, fmt::format("the ranks were given different jobs, settings or outputs: {}\nGive all the "
                                       "same arguments, or add --alone if each has a job of its own.",
                                       jobs));
    }
  });
}

}  // namespace pathfold
