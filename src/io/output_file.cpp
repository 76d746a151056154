#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "io/hdf5_file.hpp"

namespace pathfold {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_output(const fs::path& path, std::string_view reason) {
  throw RunError(fmt::format("cannot write {}: {}", path.string(), reason));
}

// Returns 0, or the system's error number: EEXIST if `to` is taken.
int rename_without_replacing(const fs::path& from, const fs::path& to) {
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return 0;
  if (errno == EEXIST) return EEXIST;
  // NFS and Lustre have no such rename, but a link is as safe. The first name goes with its PendingFile.
  if (::link(from.c_str(), to.c_str()) == 0) return 0;
  // A file system with neither leaves only a short gap between looking and renaming.
  if (errno == EEXIST || ::access(to.c_str(), F_OK) == 0) return EEXIST;
  return ::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
}

// Claims the first free numbered name, so that no other job can, and moves the file there.
// Returns an empty path if another job has moved the file first.
fs::path move_to_numbered_name(const fs::path& path) {
  const auto fail = [&](int error) {
    refuse_output(path, "cannot keep the file that is there: " + std::generic_category().message(error));
  };
  for (u64 number = 1;; ++number) {
    fs::path name =
        path.parent_path() / fmt::format("{}.{}{}", path.stem().string(), number, path.extension().string());
    const int claim = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (claim < 0 && errno == EEXIST) continue;
    if (claim < 0) fail(errno);
    if (::close(claim) == 0 && ::rename(path.c_str(), name.c_str()) == 0) return name;
    const int error = errno;
    ::unlink(name.c_str());
    if (error != ENOENT) fail(error);
    return {};
  }
}

void expect_room(const fs::path& path, const fs::path& probe, u64 bytes) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes) {
    refuse_output(
        path, fmt::format("it needs over {} bytes, and the file size limit (ulimit -f) is {}", bytes, limit.rlim_cur));
  }
  std::error_code error;
  const fs::space_info space = fs::space(probe, error);
  // Some file systems report no size at all.
  if (!error && space.capacity > 0 && space.free < bytes) {
    refuse_output(path, fmt::format("it needs over {} bytes, and the disk has {} left", bytes, space.free));
  }
}

// Replaces the file `own` and keeps any other. `own` becomes the new file.
std::vector<fs::path> put_results(const fs::path& path, RunRecord& record,
                                  std::chrono::steady_clock::time_point started, FileIdentity& own) {
  std::vector<fs::path> kept;
  PendingFile pending(path);
  try {
    write_results(pending.path(), record, started);
  } catch (const Hdf5Error& error) {
    refuse_output(path, error.what());
  }
  pending.publish([&] {
    const FileIdentity written = identity_of(pending.path());
    if (own != FileIdentity{} && own == identity_of(path)) {
      if (::rename(pending.path().c_str(), path.c_str()) != 0)
        refuse_output(path, std::generic_category().message(errno));
    } else {
      while (const int error = rename_without_replacing(pending.path(), path)) {
        if (error != EEXIST) refuse_output(path, std::generic_category().message(error));
        if (fs::path name = move_to_numbered_name(path); !name.empty()) kept.push_back(std::move(name));
      }
    }
    own = written;
  });
  return kept;
}

}  // namespace

FileIdentity identity_of(const fs::path& path) {
  struct stat file {};
  if (::stat(path.c_str(), &file) != 0) return {};
  return {static_cast<i64>(file.st_ino), file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
}

OutputFile::OutputFile(fs::path path, u64 least_bytes) : path_(std::move(path)) {
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (error && status.type() != fs::file_type::not_found) refuse_output(path_, error.message());
  is_discarded_ = fs::is_character_file(status) && fs::canonical(path_, error) == "/dev/null";
  if (is_discarded_) return;
  if (fs::is_directory(status) || !path_.has_filename()) refuse_output(path_, "it is a folder; expected a file name");
  if (fs::exists(status) && !fs::is_regular_file(status)) refuse_output(path_, "it is not a regular file");
  while (fs::is_symlink(path_, error)) path_ = path_.parent_path() / fs::read_symlink(path_);

  // The probe goes at once, so that a run that is killed leaves nothing behind.
  PendingFile probe(path_);
  expect_room(path_, probe.path(), least_bytes);
  probe.write("a quota shows only when something is written");
}

std::vector<fs::path> OutputFile::save(RunRecord& record, std::chrono::steady_clock::time_point started) const {
  FileIdentity none{};
  return is_discarded_ ? std::vector<fs::path>() : put_results(path_, record, started, none);
}

std::vector<fs::path> OutputFile::save_over_own(RunRecord& record, std::chrono::steady_clock::time_point started) {
  return is_discarded_ ? std::vector<fs::path>() : put_results(path_, record, started, own_);
}

}  // namespace pathfold
