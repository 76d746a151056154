// Counts what the paths of a row program leave behind into integer histograms, where the paths were simulated.
#pragma once

#include <span>
#include <vector>

#include "exec/bin_layout.hpp"

namespace pathfold {

// Each function is about the paths of the last `run_rows`, which are whole rounds.
class PathCounter {
 public:
  virtual ~PathCounter() = default;

  virtual std::vector<double> values_of(PathValue value) = 0;
  // `edges` is [value][kFineEdges]. The histograms start empty.
  virtual void set_bins(std::span<const PathValue> values, std::span<const double> edges) = 0;
  // It may return before the work is done.
  virtual void count(RoundDeal deal) = 0;
  // All counts so far, as [section][value][kHistogramWords].
  virtual std::vector<i64> counts() = 0;
};

// [value][kFineBins]
inline std::vector<double> bin_densities(std::span<const double> edges) {
  std::vector<double> densities;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (i % kFineEdges == kFineBins) continue;
    const double width = edges[i + 1] - edges[i];
    densities.push_back(width > 1e-290 ? kPlacesInBin / width : 0);
  }
  return densities;
}

}  // namespace pathfold
