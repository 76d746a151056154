// Whole-file reads, and writes that a crash cannot leave half done.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace pathfold {

// Throws RunError with the path and the system's reason.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes = std::string::npos);

// A new empty file beside `target`, with a name that no other process or host uses. It is removed unless published.
// Every failure is a RunError with the path and the system's reason.
class PendingFile {
 public:
  explicit PendingFile(std::filesystem::path target);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  static bool is_one(const std::filesystem::path& path);
  // Removes those that killed processes have left for this target. No other may be writing it.
  static void remove_abandoned(const std::filesystem::path& target);

  const std::filesystem::path& path() const { return path_; }
  void write(std::string_view bytes);
  // Syncs the file, renames it over the target and syncs the folder.
  void publish();
  // The same, with the caller's own way to give the synced file its name.
  void publish(const std::function<void()>& rename);

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
};

std::string host_name();

}  // namespace pathfold
