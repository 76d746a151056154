// The example jobs that the program carries.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace pathfold {

// The jobs and the files that they name, by file name.
std::map<std::string, std::string_view> example_files();
// The jobs' names, wrapped for a terminal.
std::string example_list();

}  // namespace pathfold
