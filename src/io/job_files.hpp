// Loads a job whose files are not where it says.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/job_reader.hpp"

namespace pathfold {

struct FilePlaces {
  std::optional<std::filesystem::path> folder;  // where relative names start, if not beside the job file
  std::map<std::string, std::string> paths;     // the file to read for a name that the job uses
};

// Throws InputError with every problem, or for an entry of `paths` that the job does not name.
LoadedJob load_job(JobInput input, const FilePlaces& places);
// Throws InputError.
JobInput read_job_file(const std::filesystem::path& path, std::vector<std::string> settings);

}  // namespace pathfold
