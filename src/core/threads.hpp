// Plain parallel loops for work on the host.
#pragma once

#include <cstddef>
#include <functional>

namespace pathfold {

// This rank's share of the cores that it may run on, when `ranks_on_node` ranks share the node.
int default_thread_count(int ranks_on_node = 1);

// Calls `work` on `count` threads, this one among them, and rethrows an exception of any.
void run_on_threads(int count, const std::function<void()>& work);

// Calls work(task) once for each task below `tasks`, on up to `threads` threads.
void for_each_task(std::size_t tasks, int threads, const std::function<void(std::size_t)>& work);

}  // namespace pathfold
