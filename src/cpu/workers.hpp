// Threads for the CPU back end.
#pragma once

#include <functional>
#include <string>

namespace pathfold {

// Calls `work` on `count` threads, this one among them, and rethrows the first exception. While it runs, numbers too
// small to be normal count as zero, as in the GPU's single precision: on a CPU each would cost a hundred cycles.
void run_on_threads(int count, const std::function<void()>& work);

std::string processor_name();

}  // namespace pathfold
