// Training paths in the host's memory.
#pragma once

#include <memory>

#include "exec/path_store.hpp"

namespace pathfold {

// The back end simulates the paths, and must outlive the result.
std::unique_ptr<PathStore> make_host_path_store(Backend& backend);

}  // namespace pathfold
