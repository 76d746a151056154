// Chooses the bins of a histogram from a pilot sample.
#pragma once

#include <vector>

#include "core/precision.hpp"

namespace pathfold {

// The fine bins are about even in the log-odds of the distribution, and widen geometrically beyond the sample. A value
// that repeats has a bin to itself. The even bins that are shown are unions of fine ones, so their counts are exact.
struct Binning {
  std::vector<double> edges;  // kFineEdges of them
  std::vector<int> mass_bins;
  std::vector<double> shown_edges;
  std::vector<int> shown_starts;  // the fine bin that starts at each of those
};

// `magnitude` is a rough size of the values that the sample may miss, and of the terms that were rounded to give them.
Binning choose_binning(std::vector<double> sample, int shown_bins, double magnitude, Precision precision);

}  // namespace pathfold
