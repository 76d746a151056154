// When a contract's events run: on past dates and today, one by one, or on steps of the grid.
#pragma once

#include <vector>

#include "engine/job.hpp"
#include "engine/time_grid.hpp"

namespace pathfold {

// The runs of one event that one trace of its body serves.
struct Occasions {
  const Event* event = nullptr;
  std::vector<double> times;
  std::vector<int> indices;  // into the event's own times
  std::vector<int> steps;    // none for a run today or before
  bool has_bridge = false;
  bool skips_fixing = false;  // a run today that sees the spot even if the day's fixing is published
};

struct Agenda {
  std::vector<Occasions> known;      // one run each, in the order of time
  std::vector<Occasions> simulated;  // in the order of declaration
};

Agenda make_agenda(const Job& job, const Contract& contract, const TimeGrid& grid);

}  // namespace pathfold
