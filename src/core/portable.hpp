// For headers that both the host compiler and NVRTC read. NVRTC has no standard library.
#pragma once

#ifdef __CUDACC__
#define PATHFOLD_PORTABLE __host__ __device__ __forceinline__
#else
#define PATHFOLD_PORTABLE inline
#endif

// An array of doubles. In the GPU's constant memory each takes one instruction to fetch; as a literal it takes two.
#ifdef __CUDACC_RTC__
#define PATHFOLD_DOUBLES __constant__ double
#else
#define PATHFOLD_DOUBLES constexpr double
#endif

#ifndef __CUDACC_RTC__
#include <cstdint>
#include <cstring>
#endif

namespace pathfold {

#ifdef __CUDACC_RTC__
using u32 = unsigned;
using u64 = unsigned long;
using i64 = long;
#else
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
#endif

}  // namespace pathfold
