// Threads for the CPU back end.
#pragma once

#include <functional>
#include <string>

namespace pathfold {

// Like run_on_threads, but numbers too small to be normal count as zero, as on the GPU: each would cost a hundred
// cycles.
void run_path_workers(int count, const std::function<void()>& work);

std::string processor_name();

}  // namespace pathfold
