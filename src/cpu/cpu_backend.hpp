// The CPU back end: threads that interpret a kernel over SIMD tiles of paths.
#pragma once

#include <memory>

#include "exec/backend.hpp"

namespace pathfold {

std::unique_ptr<Backend> make_cpu_backend(int threads);

// This rank's share of the cores that it may run on, when `ranks_on_node` ranks share the node.
int default_thread_count(int ranks_on_node);

}  // namespace pathfold
