#include "cli/parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pathfold {
namespace {

struct PartFile {
  std::string name;
  PartOfRun part;
  Fingerprint fingerprint;
};

PartFile read_part(const std::string& name) {
  const RunRecord record = read_results(name, ResultsPart::estimates);
  if (!record.results.part) throw InputError({name}, "is no part of a run; expected a file of `pathfold run --part`");
  const PartOfRun& part = *record.results.part;
  if (record.results.paths != part.end - part.first) {
    throw InputError({name}, fmt::format("is unfinished, with {} of its {} paths; run that part again to continue it",
                                         record.results.paths, part.end - part.first));
  }
  return {name, part, record.fingerprint};
}

void find_mismatches(const std::vector<PartFile>& files, std::vector<Problem>& problems) {
  for (const PartFile& file : files) {
    const PartFile& first = files.front();
    std::optional<std::string> mismatch = difference(file.fingerprint, first.fingerprint);
    if (file.fingerprint.job == first.fingerprint.job && file.part.run_paths != first.part.run_paths)
      mismatch = fmt::format("is a part of {} paths, not of {}", file.part.run_paths, first.part.run_paths);
    if (mismatch) problems.push_back({{file.name}, fmt::format("does not match {}: it {}", first.name, *mismatch)});
  }
}

// The files are in order.
void find_gaps_and_overlaps(const std::vector<PartFile>& files, std::vector<Problem>& problems) {
  u64 covered = 0;
  std::string furthest;
  const auto expect_covered = [&](u64 end) {
    if (covered >= end) return;
    const std::string where = furthest.empty() ? "before " + files.front().name : "after " + furthest;
    problems.push_back({{}, fmt::format("no file holds the paths from {} up to {}, {}", covered, end, where)});
  };
  for (const auto& [name, part, fingerprint] : files) {
    expect_covered(part.first);
    if (part.first < covered) {
      problems.push_back({{name},
                          fmt::format("overlaps {}: both hold the paths from {} up to {}", furthest, part.first,
                                      std::min(covered, part.end))});
    }
    if (part.end > covered) furthest = name;
    covered = std::max(covered, part.end);
  }
  expect_covered(files.front().part.run_paths);
}

}  // namespace

std::vector<std::string> parts_in_order(const std::vector<std::string>& names) {
  std::vector<PartFile> files;
  std::vector<Problem> problems;
  for (const std::string& name : names) {
    try {
      files.push_back(read_part(name));
    } catch (const InputError& error) {
      problems.insert(problems.end(), error.problems().begin(), error.problems().end());
    }
  }
  find_mismatches(files, problems);
  std::ranges::stable_sort(files, {}, [](const PartFile& file) { return file.part.first; });
  if (problems.empty()) find_gaps_and_overlaps(files, problems);
  if (!problems.empty()) throw InputError(std::move(problems));
  std::vector<std::string> ordered;
  for (PartFile& file : files) ordered.push_back(std::move(file.name));
  return ordered;
}

std::optional<std::string> difference(const Fingerprint& earlier, const Fingerprint& now) {
  if (earlier.plan.empty()) return "comes from a kind of run that cannot be continued";
  if (earlier.job != now.job) return "holds another job";
  if (earlier.build != now.build) return "comes from another build of pathfold";
  if (earlier.devices != now.devices) return fmt::format("comes from {}, not {}", earlier.devices, now.devices);
  if (earlier.plan != now.plan)
    return "comes from a run that chose another time grid, other pilot values or another way to take its Greeks";
  return std::nullopt;
}

}  // namespace pathfold
