// Compiled kernels on disk. Whatever goes wrong here is only a miss.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace pathfold {

// Entries are checksummed, written aside and renamed, so ranks on many hosts may share a folder.
class KernelCache {
 public:
  // An empty path keeps nothing. Past `most_bytes` the entries unused for longest are removed.
  explicit KernelCache(std::filesystem::path folder = {}, std::uintmax_t most_bytes = std::uintmax_t{256} << 20);
  // $PATHFOLD_CACHE_DIR, or else pathfold/kernels under $XDG_CACHE_HOME or ~/.cache.
  static KernelCache of_user();
  // That folder too, but only rank 0 changes anything in it, so that a thousand ranks make one write.
  static KernelCache of_rank(int rank);

  // The key is all that the entry was made from.
  std::optional<std::string> find(std::string_view key) const;
  void keep(std::string_view key, std::string_view bytes) const;

 private:
  std::filesystem::path path_of(std::string_view key) const;
  void prune() const;

  std::filesystem::path folder_;
  std::uintmax_t most_bytes_;
  bool is_read_only_ = false;
};

}  // namespace pathfold
