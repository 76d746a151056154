#include "cuda/kernel_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <utility>
#include <vector>

#include "core/digest.hpp"
#include "core/files.hpp"

namespace pathfold {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEntrySuffix = ".pathfold-kernel";

// It covers the key too, so that an entry under another's name is refused.
std::string entry_header(std::string_view key, std::string_view bytes) {
  return "pathfold kernel 1 " + digest(key) + " " + digest(bytes) + "\n";
}

// An entry is code that will run, so one that another user could have put there is not used.
bool is_own_file(const fs::path& path) {
  struct stat facts {};
  return ::lstat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_uid == ::geteuid() &&
         (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

KernelCache::KernelCache(fs::path folder, std::uintmax_t most_bytes)
    : folder_(std::move(folder)), most_bytes_(most_bytes) {}

KernelCache KernelCache::of_user() {
  if (const char* folder = std::getenv("PATHFOLD_CACHE_DIR")) return KernelCache(folder);
  for (const auto& [variable, below] :
       {std::pair{"XDG_CACHE_HOME", "pathfold/kernels"}, std::pair{"HOME", ".cache/pathfold/kernels"}}) {
    const char* base = std::getenv(variable);
    if (base != nullptr && fs::path(base).is_absolute()) return KernelCache(fs::path(base) / below);
  }
  return KernelCache();
}

KernelCache KernelCache::of_rank(int rank) {
  KernelCache cache = of_user();
  cache.is_read_only_ = rank != 0;
  return cache;
}

std::optional<std::string> KernelCache::find(std::string_view key) const {
  const fs::path path = path_of(key);
  if (folder_.empty() || !is_own_file(path)) return std::nullopt;
  try {
    const std::string entry = read_file(path);
    std::string bytes = entry.substr(entry.find('\n') + 1);
    if (!entry.starts_with(entry_header(key, bytes))) return std::nullopt;
    std::error_code ignored;  // a read-only cache still serves
    if (!is_read_only_) fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return bytes;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void KernelCache::keep(std::string_view key, std::string_view bytes) const {
  if (folder_.empty() || is_read_only_) return;
  try {
    fs::create_directories(folder_);
    PendingFile file(path_of(key));
    fs::permissions(file.path(), fs::perms::owner_read | fs::perms::owner_write);
    file.write(entry_header(key, bytes).append(bytes));
    file.publish();
    prune();
  } catch (const std::runtime_error&) {
    return;  // a full or read-only home costs only a compilation next time
  }
}

fs::path KernelCache::path_of(std::string_view key) const { return folder_ / digest(key).append(kEntrySuffix); }

void KernelCache::prune() const {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  const fs::file_time_type abandoned = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (entry.path().extension() == kEntrySuffix) entries.emplace_back(entry.last_write_time(), entry.path());
    // Other jobs may be writing the newer ones.
    if (PendingFile::is_one(entry.path()) && entry.last_write_time() < abandoned) fs::remove(entry.path());
  }
  std::ranges::sort(entries, std::greater());
  std::uintmax_t total = 0;
  for (const auto& [used, path] : entries) {
    total += fs::file_size(path);
    if (total > most_bytes_) fs::remove(path);
  }
}

}  // namespace pathfold
