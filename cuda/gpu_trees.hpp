// Backward induction through binomial trees on a GPU.
#pragma once

#include <map>
#include <span>
#include <string>

#include "core/precision.hpp"
#include "cuda/gpu.hpp"
#include "exec/forest.hpp"

namespace pathfold {

// One kernel serves all trees of a precision.
std::string tree_kernel_source(Precision precision);

class GpuTrees {
 public:
  explicit GpuTrees(Gpu& gpu) : gpu_(gpu) {}

  void roll_back(const Forest& forest, Precision precision, std::span<TreeTop> tops);

 private:
  const GpuFunction& kernel_for(Precision precision);

  Gpu& gpu_;
  std::map<Precision, GpuFunction> kernels_;
  DeviceBuffer<double> rows_{0};
};

}  // namespace pathfold
