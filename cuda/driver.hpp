// The CUDA driver API, with every status checked and every handle owned.
#pragma once

#include <cuda.h>

#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

#include "cuda/shared_library.hpp"

namespace pathfold {

// clang-format off
#define PATHFOLD_DRIVER_FUNCTIONS(ROW)                                                                       \
  ROW(cuInit) ROW(cuDriverGetVersion) ROW(cuGetErrorName) ROW(cuGetErrorString) ROW(cuDeviceGetCount)        \
  ROW(cuDeviceGet) ROW(cuDeviceGetName) ROW(cuDeviceGetUuid) ROW(cuDeviceGetAttribute)                       \
  ROW(cuDevicePrimaryCtxRetain) ROW(cuCtxSetCurrent) ROW(cuCtxSynchronize) ROW(cuMemAlloc) ROW(cuMemFree)    \
  ROW(cuMemsetD8) ROW(cuMemcpyHtoD) ROW(cuMemcpyDtoH) ROW(cuModuleLoadData) ROW(cuModuleUnload)              \
  ROW(cuModuleGetFunction) ROW(cuStreamCreate) ROW(cuStreamDestroy) ROW(cuLaunchKernel) ROW(cuMemGetInfo)
// clang-format on

struct Driver {
  PATHFOLD_DRIVER_FUNCTIONS(PATHFOLD_DECLARE_FUNCTION)
};

bool has_driver();
// Throws RunError if there is none.
const Driver& driver();

// Throws RunError with what was being done and the driver's own words.
void check_cuda(CUresult status, std::string_view action);
// For destructors, which cannot throw: it says so on standard error, unless an exception is already on its way.
void check_cuda_release(CUresult status) noexcept;

int attribute_of(CUdevice device, CUdevice_attribute attribute);
// 90 for sm_90.
int architecture_of(CUdevice device);

struct CudaReleaser {
  void operator()(CUmodule module) const { check_cuda_release(driver().cuModuleUnload(module)); }
  void operator()(CUstream stream) const { check_cuda_release(driver().cuStreamDestroy(stream)); }
};

template <class Handle>
using CudaHandle = std::unique_ptr<std::remove_pointer_t<Handle>, CudaReleaser>;

}  // namespace pathfold
