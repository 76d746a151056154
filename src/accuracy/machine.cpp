#include "accuracy/machine.hpp"

#include "core/threads.hpp"
#include "cpu/cpu_backend.hpp"

namespace pathfold {

Machine::Machine(Backend& backend, Communicator& ranks) : backend_(backend), ranks_(ranks) {
  if (backend.device().backend != "cpu") own_cpu_ = make_cpu_backend(default_thread_count(ranks.local_size()));
}

Backend& Machine::backend_for(double operations) const {
  constexpr double kQuickerThanCompiling = 1e9;
  return operations <= kQuickerThanCompiling ? cpu() : backend_;
}

}  // namespace pathfold
