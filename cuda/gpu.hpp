// One GPU, taken by the calling thread: it compiles, loads and launches kernels.
#pragma once

#include <array>
#include <future>
#include <map>
#include <string>

#include "cuda/compiler.hpp"
#include "cuda/device_buffer.hpp"
#include "cuda/launch_arguments.hpp"

namespace pathfold {

struct GpuFunction {
  CudaHandle<CUmodule> module;
  CUfunction entry = nullptr;
  unsigned block_threads = kBlockThreads;
};

class Gpu {
 public:
  // So many launches can run beside each other.
  static constexpr std::size_t kStreams = 8;

  Gpu(int index, KernelBuild build, KernelCache cache);

  int multiprocessors() const { return attribute_of(device_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT); }
  const MathTables* math_tables() const { return math_tables_.data(); }

  GpuFunction load(const std::string& source, const char* entry) const;
  // Compiles them side by side.
  std::vector<GpuFunction> load_all(const std::vector<std::string>& sources, const char* entry) const;
  // On other threads, for a later `load`.
  void compile_ahead(const std::vector<std::string>& sources) const;
  static std::size_t free_bytes();

  // Launches follow earlier copies, and may run beside each other: a small one does not hold up the GPU.
  template <class Arguments>
  void launch(const GpuFunction& function, u64 blocks, Arguments arguments, std::size_t shared_bytes = 0) {
    start(function, blocks, &arguments, shared_bytes);
  }
  // Later launches wait for all earlier ones; the host does not.
  void fence() { fence_.clear(); }
  // Waits for all launches, and throws if one failed.
  static void finish();

 private:
  // Each is compiled by the first thread that waits for it.
  using Cubins = std::vector<std::shared_future<std::string>>;

  Cubins cubins_of(const std::vector<std::string>& sources) const;
  void start(const GpuFunction& function, u64 blocks, void* arguments, std::size_t shared_bytes);

  CUdevice device_;
  CompileTarget target_;
  KernelCache cache_;
  // By source. Waves of scenarios load the same kernels again, and the cache on disk may be off or read-only.
  mutable std::map<std::string, std::shared_future<std::string>> cubins_;
  mutable std::vector<std::future<void>> compilers_;  // at work ahead
  DeviceBuffer<MathTables> math_tables_;
  DeviceBuffer<int> fence_{1};  // work on the default stream comes between that of all others
  std::array<CudaHandle<CUstream>, kStreams> streams_;
  std::size_t next_stream_ = 0;
};

}  // namespace pathfold
