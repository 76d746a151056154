// The power sums of one chunk on the CPU, tile after tile in a fixed order.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>
#include <vector>

#include "core/statistics.hpp"
#include "cpu/simd.hpp"

namespace pathfold {

template <class Real>
class ChunkSums {
 public:
  ChunkSums(const TileLoops<Real>& loops, std::size_t outputs) : loops_(loops), powers_(outputs) {}

  // Only the first `paths` of the tile count; the rest are overwritten.
  void add_tile(int output, Real* values, int paths, const Centring& centring) {
    const auto shift = static_cast<Real>(centring.shift);
    for (int path = paths; path < kTilePaths; ++path) values[lane_of(path)] = shift;
    loops_.add_powers(powers_[output].data(), values, shift, static_cast<Real>(centring.scale));
  }

  // Ends the chunk. Other threads may be adding to the same sums.
  void move_into(Sums& sums, std::size_t first_output = 0) {
    i64* words = &sums.words()[first_output * kOutputWords];
    for (std::array<double, kMoments>& of_output : powers_) {
      for (double& power : of_output) {
        add_exactly(std::exchange(power, 0), [words](int word, i64 amount) { add_atomically(words[word], amount); });
        words += kSumWords;
      }
    }
  }

  static void add_atomically(i64& word, i64 amount) {
    std::atomic_ref(word).fetch_add(amount, std::memory_order_relaxed);
  }

 private:
  const TileLoops<Real>& loops_;
  std::vector<std::array<double, kMoments>> powers_;
};

}  // namespace pathfold
