// Finds comparisons that spell one boundary, such as a coupon level that is also the knock-in, and gives them windows
// that match. Otherwise the one with the narrower window would never be the nearest, and its jump would be lost.
#pragma once

#include <span>

namespace pathfold {

// One element of one comparison on one date, on the paths of a pilot.
struct MarginSample {
  std::size_t site = 0;
  std::span<const double> values;
  double* inverse_window = nullptr;
};

// It only narrows windows. False if there are too many samples to compare.
bool match_shared_boundaries(std::span<const MarginSample> samples);

}  // namespace pathfold
