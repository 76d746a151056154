// Keeps a second job off a results file while the first is running.
#pragma once

#include <filesystem>

namespace pathfold {

// The system drops the lock when its process dies, so none goes stale. On a file system without locks it does nothing,
// and OutputFile still loses no file.
class OutputLock {
 public:
  // Throws RunError if another process holds it. Removes the temporary files of killed runs on this output.
  explicit OutputLock(const std::filesystem::path& output);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  ~OutputLock();

 private:
  bool is_taken_by_another();

  std::filesystem::path path_;
  int descriptor_ = -1;
  bool is_held_ = false;
};

}  // namespace pathfold
