// The CPU back end: threads that interpret a kernel over SIMD tiles of paths.
#pragma once

#include <memory>

#include "core/threads.hpp"
#include "exec/backend.hpp"

namespace pathfold {

std::unique_ptr<Backend> make_cpu_backend(int threads);

}  // namespace pathfold
