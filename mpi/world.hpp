// The ranks of this job: MPI's, or the process on its own.
#pragma once

#include <memory>
#include <string>

#include "exec/communicator.hpp"
#include "mpi/launch.hpp"

namespace pathfold {

class MpiRanks;

// Starts MPI if the launch needs it, and ends it. A process has at most one. Every MPI failure is a RunError.
class World {
 public:
  explicit World(const Launch& launch);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  Communicator& ranks();

  // For a rank that has failed while the others may be anywhere. If they all call this within a moment, it returns
  // a channel on which they can talk. Otherwise it returns null, and the caller must abort.
  Communicator* meet_after_failure();
  // Ends every rank, so that none waits for ever.
  [[noreturn]] void abort(int status);
  // Every file must be closed by now: the launcher may kill this rank as soon as another has left.
  // If MPI does not end, the process exits with `status`.
  void finish(int status);

 private:
  Solo solo_;
  std::unique_ptr<MpiRanks> ranks_;
  std::unique_ptr<MpiRanks> failed_ranks_;
};

}  // namespace pathfold
