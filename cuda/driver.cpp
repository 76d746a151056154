#include "cuda/driver.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <exception>

namespace pathfold {
namespace {

const SharedLibrary& driver_library() {
  static const SharedLibrary library({"libcuda.so.1"});
  return library;
}

}  // namespace

bool has_driver() { return driver_library().is_open(); }

const Driver& driver() {
  static const Driver loaded = [] {
    if (!has_driver()) throw RunError("no NVIDIA driver is installed");
    const SharedLibrary& library = driver_library();
    Driver api;
    PATHFOLD_DRIVER_FUNCTIONS(PATHFOLD_FIND_FUNCTION)
    return api;
  }();
  return loaded;
}

void check_cuda(CUresult status, std::string_view action) {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* words = nullptr;
  if (driver().cuGetErrorName(status, &name) != CUDA_SUCCESS ||
      driver().cuGetErrorString(status, &words) != CUDA_SUCCESS) {
    throw RunError(fmt::format("cannot {}: CUDA error {}", action, static_cast<int>(status)));
  }
  throw RunError(fmt::format("cannot {}: {} ({})", action, words, name));
}

int attribute_of(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  check_cuda(driver().cuDeviceGetAttribute(&value, attribute, device), "read a property of the GPU");
  return value;
}

int architecture_of(CUdevice device) {
  return 10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

void check_cuda_release(CUresult status) noexcept {
  if (status == CUDA_SUCCESS || std::uncaught_exceptions() > 0) return;
  std::fprintf(stderr, "pathfold: cannot release a GPU resource: CUDA error %d\n", static_cast<int>(status));
}

}  // namespace pathfold
