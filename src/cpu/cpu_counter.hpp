// Histograms of paths' values on the CPU.
#pragma once

#include <functional>
#include <memory>

#include "exec/path_counter.hpp"

namespace pathfold {

struct HostPaths {
  std::function<u64()> count;
  // Writes the values of the kTilePaths paths from `first` on, in their order.
  std::function<void(PathValue value, u64 first, double* values)> read_tile;
};

std::unique_ptr<PathCounter> make_cpu_counter(HostPaths paths, int threads);

}  // namespace pathfold
