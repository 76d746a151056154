#include "cuda/gpu.hpp"

#include "cuda/compatibility.hpp"
#include "cuda/launch_setup.hpp"

namespace pathfold {
namespace {

constexpr u64 kMostBlocks = (u64{1} << 31) - 1;

// The context is kept until the process ends, which is quicker than taking it down.
CUdevice take_device(int index) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  check_cuda(driver().cuDeviceGet(&device, index), "find the GPU");
  check_cuda(driver().cuDevicePrimaryCtxRetain(&context, device), "take the GPU");
  check_cuda(driver().cuCtxSetCurrent(context), "take the GPU");
  return device;
}

}  // namespace

Gpu::Gpu(int index, KernelBuild build)
    : device_(take_device(index)),
      target_{target_architecture(architecture_of(device_), find_compiler()).value(), build},
      math_tables_(std::array{make_math_tables()}) {
  for (CudaHandle<CUstream>& stream : streams_) {
    CUstream made = nullptr;
    check_cuda(driver().cuStreamCreate(&made, CU_STREAM_DEFAULT), "create a CUDA stream");
    stream.reset(made);
  }
}

GpuFunction Gpu::load(const std::string& source, const char* entry) const {
  CUmodule module = nullptr;
  check_cuda(driver().cuModuleLoadData(&module, compile_cuda(source, target_, cache_).cubin.data()),
             "load a GPU kernel");
  GpuFunction function{CudaHandle<CUmodule>(module)};
  check_cuda(driver().cuModuleGetFunction(&function.entry, module, entry), "load a GPU kernel");
  return function;
}

void Gpu::finish() { check_cuda(driver().cuCtxSynchronize(), "run a GPU kernel"); }

void Gpu::start(const GpuFunction& function, u64 blocks, void* arguments) {
  require(blocks <= kMostBlocks, "a launch has more blocks than a grid holds");
  if (blocks == 0) return;
  CUstream stream = streams_[next_stream_++ % streams_.size()].get();
  check_cuda(driver().cuLaunchKernel(function.entry, static_cast<unsigned>(blocks), 1, 1, kBlockThreads, 1, 1, 0,
                                     stream, &arguments, nullptr),
             "launch a GPU kernel");
}

}  // namespace pathfold
