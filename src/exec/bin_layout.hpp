// How a value is counted in a histogram, shared by host and device.
#pragma once

#include "core/portable.hpp"

namespace pathfold {

// Bin i holds the values from edge i up to, but not including, edge i + 1. Edges may repeat.
constexpr int kFineBins = 1024;
constexpr int kFineEdges = kFineBins + 1;
// A value's place within its bin is a whole number from 0 to this.
constexpr int kPlacesInBin = 1 << 15;

// A histogram's words: each bin's count, each bin's sum of places, and the count of values that no bin holds.
constexpr int kFirstPlaceWord = kFineBins;
constexpr int kUncountedWord = 2 * kFineBins;
constexpr int kHistogramWords = kUncountedWord + 1;

// A number that each path of a row program leaves behind.
struct PathValue {
  int index = 0;
  int is_total = 0;  // or else a slot of the buffer
};

// Calls add(word, amount) for each word that these values change. The searches run side by side, as each waits on its
// reads. `densities` are each bin's places per unit.
template <int size, class Add>
PATHFOLD_PORTABLE void count_values(const double* values, int wanted, const double* edges, const double* densities,
                                    Add add) {
  int bins[size] = {};  // NOLINT(modernize-avoid-c-arrays): NVRTC has no std::array
  for (int half = kFineBins / 2; half > 0; half /= 2) {
#ifndef __CUDACC__
#pragma GCC unroll 8
#endif
    for (int i = 0; i < size; ++i) bins[i] += half & -static_cast<int>(edges[bins[i] + half] <= values[i]);
  }
  for (int i = 0; i < size; ++i) {
    if (i >= wanted) break;
    if (!(values[i] >= edges[0] && values[i] < edges[kFineBins])) {
      add(kUncountedWord, 1);
      continue;
    }
    add(bins[i], 1);
    add(kFirstPlaceWord + bins[i], static_cast<u32>((values[i] - edges[bins[i]]) * densities[bins[i]] + 0.5));
  }
}

}  // namespace pathfold
