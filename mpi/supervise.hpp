// The one place where a failure ends the job.
#pragma once

#include <functional>
#include <string>

#include "exec/communicator.hpp"
#include "mpi/launch.hpp"

namespace pathfold {

// Starts the ranks, runs `work` on each and returns the exit status. Whatever is thrown, on whichever ranks, reaches
// `report` and ends them all. A failure that they all have is reported once.
int supervise(const std::function<Launch()>& launch, const std::function<void(Communicator&)>& work,
              const std::function<void(const std::string&)>& report);

}  // namespace pathfold
