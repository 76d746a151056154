// Fits the windows of a trade's jump term to its paths, or finds that no windows would do.
#pragma once

#include <cmath>
#include <optional>

#include "risk/jump_terms.hpp"

namespace pathfold {

struct JumpStudy {
  bool jumps = false;
  // Nothing if paths sit exactly on a boundary, or if different boundaries lie on top of each other.
  std::optional<JumpWindows> windows;
  // How far, in its own deviations, a boundary lies from where its margin's range ends. The price has a kink there, as
  // where today's spot reaches a level that only its running minimum is compared with.
  double room = HUGE_VAL;
  // How far the nearest boundary lies from the middle of its margin, in deviations; at least 1.
  double distance = 1;
  // True if there are several comparisons, or if dates crowd. The windows are then narrow, and so noisy.
  bool is_crowded = false;
};

JumpStudy study_jumps(const Program& program, const JumpSites& sites, std::span<const DataSlopes* const> inputs);

}  // namespace pathfold
