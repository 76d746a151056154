#include "io/output_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>
#include <utility>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"

namespace pathfold {

// The results file cannot hold the lock itself, since each checkpoint is a new file.
OutputLock::OutputLock(const std::filesystem::path& output)
    : path_(output.parent_path() / fmt::format(".pathfold.{}.lock", digest(output.filename().string()))) {
  // The ranks of a killed mpirun outlive it by a second.
  constexpr int kTries = 25;
  for (int tries = 1; is_taken_by_another(); ++tries) {
    if (tries == kTries) {
      throw RunError(fmt::format("another pathfold is running with the output {}; wait for it, or choose another (-o)",
                                 output.string()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  if (is_held_) PendingFile::remove_abandoned(output);
}

OutputLock::~OutputLock() {
  if (descriptor_ < 0) return;
  ::unlink(path_.c_str());
  ::close(descriptor_);
}

bool OutputLock::is_taken_by_another() {
  is_held_ = false;
  descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (descriptor_ < 0) return false;
  is_held_ = ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
  const bool is_busy = !is_held_ && errno == EWOULDBLOCK;
  // The last holder may have removed the file after this process opened it.
  struct stat opened {};
  struct stat named {};
  const bool is_current =
      ::fstat(descriptor_, &opened) == 0 && ::stat(path_.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
  if (!is_busy && is_current) return false;
  ::close(std::exchange(descriptor_, -1));
  return true;
}

}  // namespace pathfold
