// Tells whether two inputs are the same job.
#pragma once

#include <string>

#include "io/job_reader.hpp"

namespace pathfold {

// Of a valid job's values and files. Comments, layout and the job file's name do not count, and neither do `paths`,
// `target_error` and `checkpoint_seconds`, which a run may change as it goes on.
std::string job_fingerprint(const JobInput& input);

}  // namespace pathfold
