#include "core/threads.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace pathfold {

int default_thread_count(int ranks_on_node) {
  const int on_node = static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN));
  cpu_set_t allowed;
  const int mine = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : on_node;
  // A launcher may have bound this rank to its share already, or left all ranks the whole node.
  return std::clamp(on_node / std::max(ranks_on_node, 1), 1, std::max(mine, 1));
}

void run_on_threads(int count, const std::function<void()>& work) {
  std::vector<std::future<void>> others;
  for (int i = 1; i < count; ++i) others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& other : others) other.get();
}

void for_each_task(std::size_t tasks, int threads, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  run_on_threads(static_cast<int>(std::min<std::size_t>(threads, tasks)), [&] {
    for (std::size_t task = next++; task < tasks; task = next++) work(task);
  });
}

}  // namespace pathfold
