// Turns USR1, TERM and INT into a request that the batch loop answers when it can.
#pragma once

#include <csignal>

namespace pathfold {

// For the rest of the process. A scheduler's warning may come while MPI is starting, and must not kill the job.
void catch_warning_signal();

// While one lives, TERM and INT are requests too. Otherwise they end the process, since there is nothing new to save.
// A repeated signal means no more than the first: launchers send some twice.
class DeferredTermination {
 public:
  DeferredTermination();
  DeferredTermination(const DeferredTermination&) = delete;
  DeferredTermination& operator=(const DeferredTermination&) = delete;
  ~DeferredTermination();

 private:
  struct sigaction on_term_;
  struct sigaction on_int_;
};

bool is_stop_requested();

}  // namespace pathfold
