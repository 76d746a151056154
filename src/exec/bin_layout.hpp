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

// Independent sets of paths, each with histograms of its own.
constexpr int kSections = 32;

// Deals the rounds of paths from `first_round` on to `hands` sections in turn, starting with `first_section`.
struct RoundDeal {
  int first_round = 0;
  int first_section = 0;
  int hands = 1;

  // A task takes up to `most` rounds of one hand, `hands` apart.
  struct Task {
    int section = 0;
    int first_round = 0;
    int rounds = 0;
  };
};

PATHFOLD_PORTABLE int tasks_in(RoundDeal deal, int end_round, int most) {
  return (end_round - deal.first_round + deal.hands * most - 1) / (deal.hands * most) * deal.hands;
}

PATHFOLD_PORTABLE RoundDeal::Task task_at(RoundDeal deal, int end_round, int most, int index) {
  const int first = deal.first_round + index / deal.hands * deal.hands * most + index % deal.hands;
  const int left = (end_round - first + deal.hands - 1) / deal.hands;
  return {(deal.first_section + index % deal.hands) % kSections, first, left < most ? left : most};
}

// Calls add(word, amount) for each word that these values change. The searches run side by side, as each waits on its
// reads. `densities` are each bin's places per unit.
template <int size, class Add>
PATHFOLD_PORTABLE void count_values(const double* values, const double* edges, const double* densities, Add add) {
  int bins[size] = {};  // NOLINT(modernize-avoid-c-arrays): NVRTC has no std::array
  for (int half = kFineBins / 2; half > 0; half /= 2) {
#ifndef __CUDACC__
#pragma GCC unroll 8
#endif
    for (int i = 0; i < size; ++i) bins[i] += half & -static_cast<int>(edges[bins[i] + half] <= values[i]);
  }
  for (int i = 0; i < size; ++i) {
    if (!(values[i] >= edges[0] && values[i] < edges[kFineBins])) {
      add(kUncountedWord, 1);
      continue;
    }
    add(bins[i], 1);
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and device code has no lround
    add(kFirstPlaceWord + bins[i], static_cast<u32>((values[i] - edges[bins[i]]) * densities[bins[i]] + 0.5));
  }
}

}  // namespace pathfold
