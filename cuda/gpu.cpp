#include "cuda/gpu.hpp"

#include "core/threads.hpp"
#include "cuda/compatibility.hpp"
#include "cuda/launch_setup.hpp"

namespace pathfold {
namespace {

constexpr u64 kMostBlocks = (u64{1} << 31) - 1;
constexpr std::size_t kMostKeptCubins = 1024;

// The context is kept until the process ends, which is quicker than taking it down.
CUdevice take_device(int index) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  check_cuda(driver().cuDeviceGet(&device, index), "find the GPU");
  check_cuda(driver().cuDevicePrimaryCtxRetain(&context, device), "take the GPU");
  check_cuda(driver().cuCtxSetCurrent(context), "take the GPU");
  return device;
}

void wait_for_all(const std::vector<std::shared_future<std::string>>& cubins, int threads) {
  for_each_task(cubins.size(), threads, [&](std::size_t i) { cubins[i].wait(); });
}

}  // namespace

Gpu::Gpu(int index, KernelBuild build, KernelCache cache)
    : device_(take_device(index)),
      target_{target_architecture(architecture_of(device_), find_compiler()).value(), build},
      cache_(std::move(cache)),
      math_tables_(std::array{make_math_tables()}) {
  for (CudaHandle<CUstream>& stream : streams_) {
    CUstream made = nullptr;
    check_cuda(driver().cuStreamCreate(&made, CU_STREAM_DEFAULT), "create a CUDA stream");
    stream.reset(made);
  }
}

GpuFunction Gpu::load(const std::string& source, const char* entry) const {
  return std::move(load_all({source}, entry)[0]);
}

std::vector<GpuFunction> Gpu::load_all(const std::vector<std::string>& sources, const char* entry) const {
  const Cubins cubins = cubins_of(sources);
  wait_for_all(cubins, default_thread_count());
  std::vector<GpuFunction> functions;
  for (const auto& cubin : cubins) {
    CUmodule module = nullptr;
    check_cuda(driver().cuModuleLoadData(&module, cubin.get().data()), "load a GPU kernel");
    functions.push_back({CudaHandle<CUmodule>(module)});
    check_cuda(driver().cuModuleGetFunction(&functions.back().entry, module, entry), "load a GPU kernel");
  }
  return functions;
}

void Gpu::compile_ahead(const std::vector<std::string>& sources) const {
  std::erase_if(compilers_, [](const std::future<void>& compiler) {
    return compiler.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  compilers_.push_back(std::async(std::launch::async, wait_for_all, cubins_of(sources), default_thread_count()));
}

Gpu::Cubins Gpu::cubins_of(const std::vector<std::string>& sources) const {
  if (cubins_.size() > kMostKeptCubins) cubins_.clear();
  Cubins cubins;
  for (const std::string& source : sources) {
    std::shared_future<std::string>& cubin = cubins_[source];
    if (!cubin.valid())
      cubin = std::async(std::launch::deferred, [this, source] { return compile_cuda(source, target_, cache_).cubin; });
    cubins.push_back(cubin);
  }
  return cubins;
}

std::size_t Gpu::free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(driver().cuMemGetInfo(&free, &total), "measure the GPU's memory");
  return free;
}

void Gpu::finish() { check_cuda(driver().cuCtxSynchronize(), "run a GPU kernel"); }

void Gpu::start(const GpuFunction& function, u64 blocks, void* arguments, std::size_t shared_bytes) {
  require(blocks <= kMostBlocks, "a launch has more blocks than a grid holds");
  if (blocks == 0) return;
  CUstream stream = streams_[next_stream_++ % streams_.size()].get();
  check_cuda(driver().cuLaunchKernel(function.entry, static_cast<unsigned>(blocks), 1, 1, function.block_threads, 1, 1,
                                     static_cast<unsigned>(shared_bytes), stream, &arguments, nullptr),
             "launch a GPU kernel");
}

}  // namespace pathfold
