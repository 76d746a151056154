#include "core/threads.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>
#include <vector>

namespace pathfold {
namespace {

int& most_threads() {
  thread_local int most = 0;
  return most;
}

}  // namespace

ThreadLimit::ThreadLimit(int most) : before_(std::exchange(most_threads(), most)) {}

ThreadLimit::~ThreadLimit() { most_threads() = before_; }

int default_thread_count(int ranks_on_node) {
  const int on_node = static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN));
  cpu_set_t allowed;
  const int mine = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : on_node;
  // A launcher may have bound this rank to its share already, or left all ranks the whole node.
  const int share = std::clamp(on_node / std::max(ranks_on_node, 1), 1, std::max(mine, 1));
  return most_threads() > 0 ? std::min(share, most_threads()) : share;
}

void run_on_threads(int count, const std::function<void()>& work) {
  std::vector<std::future<void>> others;
  const auto work_within_limit = [work, most = most_threads()] {
    const ThreadLimit limit(most);
    work();
  };
  for (int i = 1; i < count; ++i) others.push_back(std::async(std::launch::async, work_within_limit));
  work();
  for (std::future<void>& other : others) other.get();
}

void for_each_task(std::size_t tasks, int threads, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  run_on_threads(static_cast<int>(std::min<std::size_t>(threads, tasks)), [&] {
    for (std::size_t task = next++; task < tasks; task = next++) work(task);
  });
}

void for_each_run(std::size_t count, std::size_t run, const std::function<void(std::size_t, std::size_t)>& work) {
  if (count <= run) return work(0, count);  // without the system calls that count the cores
  for_each_task((count + run - 1) / run, default_thread_count(),
                [&](std::size_t task) { work(task * run, std::min(count, (task + 1) * run)); });
}

}  // namespace pathfold
