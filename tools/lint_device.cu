// Lets clang-tidy read the device code, by declaring what NVRTC has built in and what the emitter writes.
// Clang's whole CUDA prelude does not work with a toolkit newer than Clang, but these parts of it do.
// clang-format off
#include <__clang_cuda_math_forward_declares.h>
#include <climits>
#include <cmath>
#include <cuda.h>
#include <vector_types.h>
#include <__clang_cuda_builtin_vars.h>
#include <__clang_cuda_libdevice_declares.h>
#include <__clang_cuda_device_functions.h>
#include <__clang_cuda_math.h>
#include <__clang_cuda_cmath.h>
// clang-format on

#define QUALIFIERS static inline __device__

template <class T>
__device__ T __ldg(const T* address);
template <class T>
__device__ T __ldcg(const T* address);
template <class T>
__device__ T __shfl_xor_sync(unsigned mask, T value, int lane_mask);
template <class T>
__device__ T __shfl_sync(unsigned mask, T value, int lane, int width = 32);
template <class T>
__device__ T __shfl_up_sync(unsigned mask, T value, unsigned lanes);
template <class T>
__device__ T __shfl_down_sync(unsigned mask, T value, unsigned lanes);
__device__ void __syncwarp();
template <class T>
__device__ T atomicAdd(T* address, T amount);

#include "cuda/device/draws.cuh"
#include "cuda/device/trees.cuh"
#include "exec/date_fit.hpp"

namespace pathfold {

constexpr int kHeldOutputs = 1;
constexpr int kTapeWidth = 1;
constexpr bool kReadsDraws = PATHFOLD_SINGLE;
constexpr bool kIsBrief = PATHFOLD_SINGLE;
constexpr FitShape kShape{2, 2, 2};
constexpr int kInputs = 4;
constexpr DesignTerm kDesign[] = {{0, 0}, {0, 3}};

template <class Data, class Source, class Sink>
__device__ void simulate(const Data& /*arguments*/, const Source& draws, Sink& sink) {
  sink.tally(0, draws.uniform(0, 0), 1);
}

}  // namespace pathfold

// Each of these has a kernel named run_paths.
#define run_paths sample_paths
#include "cuda/device/sample_paths.cuh"
#undef run_paths
#define run_paths sum_paths
#include "cuda/device/sum_paths.cuh"
#undef run_paths
#define run_paths store_rows
#include "cuda/device/store_rows.cuh"
#undef run_paths
#define run_paths sum_rows
#include "cuda/device/sum_rows.cuh"
#undef run_paths
#define run_paths adjoint_paths
#include "cuda/device/adjoint_paths.cuh"
#undef run_paths
#define run_paths project_slots
#include "cuda/device/project_slots.cuh"
#undef run_paths
#define run_paths sum_totals
#include "cuda/device/sum_totals.cuh"
#undef run_paths
#define run_paths count_paths
#include "cuda/device/count_paths.cuh"
#undef run_paths
#define run_paths record_paths
#include "cuda/device/record_paths.cuh"
#undef run_paths
#define run_paths sweep_paths
#include "cuda/device/sweep_paths.cuh"
#undef run_paths
