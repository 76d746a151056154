// Cuts the time grid into segments.
#pragma once

#include <algorithm>
#include <span>

namespace pathfold {

// The grid point between two others that is nearest to their middle in time. They are at least two steps apart.
inline int middle_point(std::span<const double> times, int from, int to) {
  const double middle = 0.5 * (times[from] + times[to]);
  const auto above = static_cast<int>(std::lower_bound(&times[from + 1], &times[to - 1], middle) - times.data());
  return above > from + 1 && middle - times[above - 1] < times[above] - middle ? above - 1 : above;
}

}  // namespace pathfold
