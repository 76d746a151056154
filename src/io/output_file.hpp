// Puts a results file in its place without ever losing the file that was there.
#pragma once

#include <array>
#include <chrono>
#include <filesystem>
#include <vector>

#include "io/results_file.hpp"

namespace pathfold {

// Tells a file from another that has taken its name, or from itself after a change. All zero if there is none.
using FileIdentity = std::array<i64, 4>;
FileIdentity identity_of(const std::filesystem::path& path);

// Every failure is a RunError with the path and the reason.
class OutputFile {
 public:
  // Fails at once if a file of `least_bytes` could not be written there. A symbolic link is followed.
  OutputFile(std::filesystem::path path, u64 least_bytes);

  // True for /dev/null: the user wants no file.
  bool is_discarded() const { return is_discarded_; }

  // Writes aside, syncs and renames. What was in the way becomes NAME.1.h5, NAME.2.h5..., and those names are returned.
  // There are several only if another job writes the same output at the same moment.
  std::vector<std::filesystem::path> save(RunRecord& record, std::chrono::steady_clock::time_point started) const;

  // The same, except that the file which this saved last, or was told to supersede, is replaced.
  std::vector<std::filesystem::path> save_over_own(RunRecord& record, std::chrono::steady_clock::time_point started);
  // For a file whose results the next record includes.
  void supersede(const FileIdentity& file) { own_ = file; }

  // With symbolic links followed.
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  bool is_discarded_ = false;
  FileIdentity own_{};
};

}  // namespace pathfold
