// One GPU, taken by the calling thread: it compiles, loads and launches kernels.
#pragma once

#include <array>
#include <string>

#include "cuda/compiler.hpp"
#include "cuda/device_buffer.hpp"
#include "cuda/launch_arguments.hpp"

namespace pathfold {

struct GpuFunction {
  CudaHandle<CUmodule> module;
  CUfunction entry = nullptr;
};

class Gpu {
 public:
  Gpu(int index, KernelBuild build);

  int multiprocessors() const { return attribute_of(device_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT); }
  const MathTables* math_tables() const { return math_tables_.data(); }

  GpuFunction load(const std::string& source, const char* entry) const;

  // Launches follow earlier copies, and may run beside each other: a small one does not hold up the GPU.
  template <class Arguments>
  void launch(const GpuFunction& function, u64 blocks, Arguments arguments) {
    start(function, blocks, &arguments);
  }
  // Waits for all launches, and throws if one failed.
  static void finish();

 private:
  void start(const GpuFunction& function, u64 blocks, void* arguments);

  CUdevice device_;
  CompileTarget target_;
  KernelCache cache_ = KernelCache::of_user();
  DeviceBuffer<MathTables> math_tables_;
  std::array<CudaHandle<CUstream>, 8> streams_;
  std::size_t next_stream_ = 0;
};

}  // namespace pathfold
