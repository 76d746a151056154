// Training paths in the host's memory.
#pragma once

#include <memory>

#include "exec/communicator.hpp"
#include "exec/path_store.hpp"

namespace pathfold {

// The ranks must all fit the same sets. Each keeps a share of their paths, and the fits have the same bits for any
// number of ranks and threads.
std::unique_ptr<PathStore> make_host_path_store(int threads, Communicator& ranks);

}  // namespace pathfold
