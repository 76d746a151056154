// Which build this is. WriteVersion.cmake writes the definitions.
#pragma once

namespace pathfold {

const char* build_version();
// Ends in "-dirty" if the tree had changes, and is "unknown" outside a git checkout.
const char* build_commit();

}  // namespace pathfold
