// How many threads a rank uses for work on the host.
#pragma once

#include "core/threads.hpp"
#include "exec/backend.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

// Those of the CPU back end, or beside a GPU the rank's share of the cores.
inline int host_threads(const Backend& backend, const Communicator& ranks) {
  const int own = backend.device().threads;
  return own > 0 ? own : default_thread_count(ranks.local_size());
}

}  // namespace pathfold
