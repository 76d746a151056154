// How this process was started, as far as its environment tells.
#pragma once

#include <functional>
#include <optional>

namespace pathfold {

struct Launch {
  bool use_mpi = false;
  std::optional<int> ranks;  // that the launcher started, if it says
  bool one_node = false;     // true only if that is certain
};

// Gives a variable's value, or null.
using Environment = std::function<const char*(const char*)>;

// A process on its own skips MPI, whose start takes longer than a small job.
// Throws InputError if several copies were started with no way to find each other.
Launch detect_launch(const Environment& environment);

}  // namespace pathfold
