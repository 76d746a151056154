// The times at which paths are simulated.
#pragma once

#include <vector>

#include "engine/job.hpp"

namespace pathfold {

struct TimeGrid {
  std::vector<double> times;  // from 0
  bool exact = true;          // false if the steps of some model or contract have a bias

  int steps() const { return static_cast<int>(times.size()) - 1; }
  // The index of a contract or dividend time; 0 for today. Step i ends at point i + 1.
  int point_of(double time) const;
};

// Every date of the live trades and every dividend before their end is on the grid. Only models and events that need
// them get steps in between. Throws InputError for a grid past the limits.
TimeGrid make_time_grid(const Job& job);
// That grid's `exact`.
bool is_exact(const Job& job);

// The mean length of the step that a moment of the contract's life lies in.
double typical_step(const TimeGrid& grid, const Contract& contract);

// False once every payment is past and no report is still open: such a trade needs no history and no paths.
bool is_live(const Contract& contract);

// The assets of the live trades, in the job's order.
std::vector<int> assets_in_use(const Job& job);

// False if their draws need no mixing.
bool are_correlated(const Job& job, std::span<const int> assets);

}  // namespace pathfold
