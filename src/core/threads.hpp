// Plain parallel loops for work on the host.
#pragma once

#include <cstddef>
#include <functional>

namespace pathfold {

// This rank's share of the cores that it may run on, when `ranks_on_node` ranks share the node, within any limit.
int default_thread_count(int ranks_on_node = 1);

// While it lives, the default count is at most `most` on this thread and on all that the loops below start from it.
class ThreadLimit {
 public:
  explicit ThreadLimit(int most);  // 0 for no limit
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int before_;
};

// Calls `work` on `count` threads, this one among them, and rethrows an exception of any.
void run_on_threads(int count, const std::function<void()>& work);

// Calls work(task) once for each task below `tasks`, on up to `threads` threads.
void for_each_task(std::size_t tasks, int threads, const std::function<void(std::size_t)>& work);

// Calls work(first, end) for runs of `run` items that together cover `count`, on the default number of threads.
void for_each_run(std::size_t count, std::size_t run, const std::function<void(std::size_t, std::size_t)>& work);

}  // namespace pathfold
