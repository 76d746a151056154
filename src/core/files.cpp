#include "core/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/large_arrays.hpp"

namespace pathfold {
namespace {

[[noreturn]] void fail_on_file(std::string_view action, const std::filesystem::path& path) {
  throw RunError(fmt::format("cannot {} {}: {}", action, path.string(), std::generic_category().message(errno)));
}

constexpr std::string_view kPendingStart = ".pathfold.";
constexpr std::string_view kPendingEnd = ".tmp";

std::string pending_start(const std::filesystem::path& target) {
  return fmt::format("{}{:.16}.", kPendingStart, digest(target.filename().string()));
}

class Descriptor {
 public:
  Descriptor(const std::filesystem::path& path, int flags) : number_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) ::close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }
  // Network file systems may report a full disk only here.
  bool close() { return ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

}  // namespace

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes) {
  const Descriptor file(path, O_RDONLY);
  if (!file.is_open()) fail_on_file("read", path);
  std::string bytes;
  std::error_code is_no_plain_file;
  const std::uintmax_t size = std::filesystem::file_size(path, is_no_plain_file);
  if (!is_no_plain_file && size <= most_bytes) reserve_large(bytes, size);
  std::array<char, 1 << 16> block{};
  while (const ssize_t count = ::read(file.number(), block.data(), block.size())) {
    if (count > 0) bytes.append(block.data(), count);
    if (count < 0 && errno != EINTR) fail_on_file("read", path);
    if (bytes.size() > most_bytes)
      throw RunError(fmt::format("{} is over the limit of {} bytes", path.string(), most_bytes));
  }
  return bytes;
}

PendingFile::PendingFile(std::filesystem::path target)
    : target_(std::move(target)),
      path_(target_.parent_path() / fmt::format("{}{}.{}.{:08x}{}", pending_start(target_), host_name(), ::getpid(),
                                                std::random_device()(), kPendingEnd)) {
  if (!Descriptor(path_, O_WRONLY | O_CREAT | O_EXCL).is_open()) fail_on_file("write", target_);
}

PendingFile::~PendingFile() { ::unlink(path_.c_str()); }

bool PendingFile::is_one(const std::filesystem::path& path) {
  return path.filename().native().starts_with(kPendingStart) && path.extension() == kPendingEnd;
}

void PendingFile::remove_abandoned(const std::filesystem::path& target) {
  const std::string start = pending_start(target);
  std::error_code error;  // what cannot be listed or removed does no harm
  std::filesystem::directory_iterator entry(target.parent_path() / ".", error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    if (is_one(entry->path()) && entry->path().filename().native().starts_with(start)) ::unlink(entry->path().c_str());
  }
}

void PendingFile::write(std::string_view bytes) {
  Descriptor file(path_, O_WRONLY | O_APPEND);
  if (!file.is_open()) fail_on_file("write", target_);
  while (!bytes.empty()) {
    const ssize_t count = ::write(file.number(), bytes.data(), bytes.size());
    if (count > 0) bytes.remove_prefix(count);
    if (count < 0 && errno != EINTR) fail_on_file("write", target_);
  }
  if (!file.close()) fail_on_file("write", target_);
}

void PendingFile::publish() {
  publish([this] {
    if (::rename(path_.c_str(), target_.c_str()) != 0) fail_on_file("write", target_);
  });
}

void PendingFile::publish(const std::function<void()>& rename) {
  Descriptor file(path_, O_WRONLY);
  if (!file.is_open() || ::fsync(file.number()) != 0 || !file.close()) fail_on_file("write", target_);
  rename();
  const Descriptor folder(std::filesystem::absolute(target_).parent_path(), O_RDONLY | O_DIRECTORY);
  // Some file systems cannot sync a folder, and say so with EINVAL.
  if (folder.is_open() && ::fsync(folder.number()) != 0 && errno != EINVAL) fail_on_file("write", target_);
}

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

}  // namespace pathfold
