// Tells whether two inputs are the same job.
#pragma once

#include <string>

#include "io/job_reader.hpp"

namespace pathfold {

// Of a valid job's values and files. Comments, layout and the job file's name do not count, and neither do any `paths`,
// `target_error` and `checkpoint_seconds`, which a run may change as it goes on.
std::string job_fingerprint(const JobInput& input);

// Whether two jobs with one fingerprint also agree on `paths` under [scenarios] and [distribution].
bool have_same_study_paths(const JobInput& one, const JobInput& other);

}  // namespace pathfold
