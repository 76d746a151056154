// Writes files for the user without replacing any.
#pragma once

#include <filesystem>
#include <map>
#include <string_view>

namespace pathfold {

using NewFiles = std::map<std::filesystem::path, std::string_view>;

// Writes all or none, and makes their folders. Throws InputError if a name is taken, and RunError if a write fails.
void write_new_files(const NewFiles& files);

}  // namespace pathfold
