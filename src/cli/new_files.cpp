#include "cli/new_files.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <vector>

#include "core/errors.hpp"

namespace pathfold {

void write_new_files(const NewFiles& files) {
  std::error_code ignored;  // whatever it is, opening the file reports it
  for (const auto& [path, content] : files) {
    if (std::filesystem::exists(std::filesystem::symlink_status(path, ignored)))
      throw InputError({path.string()}, "already exists; move it, or choose another name or folder");
  }
  std::vector<std::filesystem::path> made;
  for (const auto& [path, content] : files) {
    std::filesystem::create_directories(path.parent_path(), ignored);
    // With "x" the call fails if a file or link has appeared since the check.
    if (std::FILE* file = std::fopen(path.c_str(), "wbx")) {
      made.push_back(path);
      const bool is_written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
      if (std::fclose(file) == 0 && is_written) continue;
    }
    const std::string reason = std::generic_category().message(errno);
    for (const std::filesystem::path& one : made) std::filesystem::remove(one, ignored);
    throw RunError(fmt::format("cannot write {}: {}", path.string(), reason));
  }
}

}  // namespace pathfold
