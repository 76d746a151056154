// Refuses ranks that do not belong together, before they exchange anything that only one build could read.
#pragma once

#include <string>

#include "cli/options.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

// Of this program's version, commit and bytes.
std::string build_fingerprint();

// Every rank calls it. Throws AgreedFailure if the ranks run different programs, or were given different work.
void require_same_launch(const Options& options, Communicator& ranks);

}  // namespace pathfold
