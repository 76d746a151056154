// The CUDA back end. This header needs no CUDA, and a build without the toolkit implements it too.
#pragma once

#include <memory>
#include <string>

#include "cuda/kernel_cache.hpp"
#include "exec/backend.hpp"

namespace pathfold {

// What a rank finds when it looks for its GPU.
struct GpuSurvey {
  enum class Status { usable, absent, unusable };

  Status status = Status::absent;
  std::string reason;   // in words, why there is none or what does not fit
  int visible = 0;      // GPUs that this rank can see
  int index = 0;        // the one it takes: its place on the node, modulo `visible`
  DeviceInfo device;    // if one was found
  std::string driver;   // the newest CUDA version that the driver supports, such as "13.0"; empty without a driver
  std::string toolkit;  // the version of this build; empty if it has no CUDA
};

// Never throws. It does not run anything on the GPU.
GpuSurvey survey_gpu(int local_rank);

enum class KernelBuild { optimised, debug };

// Takes the GPU and runs the known-answer test on it. Throws RunError if the survey or the test says no.
std::unique_ptr<Backend> make_cuda_backend(const GpuSurvey& survey, KernelBuild build = KernelBuild::optimised,
                                           const KernelCache& cache = KernelCache::of_user());

// The CUDA C++ of a kernel. It needs no GPU or toolkit.
std::string cuda_source(const Kernel& kernel, Precision precision);

}  // namespace pathfold
