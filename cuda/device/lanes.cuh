// A value on the one, four or eight paths of a thread. They share each table read, branch and Philox call.
#pragma once

#include "cuda/device/hardware.cuh"
#include "cuda/launch_arguments.hpp"

#ifndef PATHFOLD_LANES
#define PATHFOLD_LANES 4
#endif
#ifndef PATHFOLD_REGISTERS
#define PATHFOLD_REGISTERS 128
#endif

namespace pathfold {

#if PATHFOLD_SINGLE
using Real = float;
#else
using Real = double;
#endif
using Arguments = LaunchArguments<Real>;

constexpr int kLanes = PATHFOLD_LANES;
constexpr int kRound = kBlockThreads * kPathsPerCall;
constexpr int kPathThreads = kRound / kLanes;

// On a multiprocessor. Naming it lets the compiler spend all of a thread's registers on keeping constants at hand.
constexpr int kRegisters = PATHFOLD_REGISTERS;
constexpr int kFewestBlocks = 65536 / (kRegisters * kPathThreads);

PATHFOLD_INLINE int paths_in_chunk(const Arguments& arguments, u64 first) {
  const u64 whole = static_cast<u64>(arguments.rounds) * kRound;
  return static_cast<int>(arguments.end_path - first < whole ? arguments.end_path - first : whole);
}

struct alignas(kLanes == 1 ? sizeof(Real) : 16) Lanes {
  Real on[kLanes];

  Lanes() = default;
  PATHFOLD_INLINE Lanes(Real same) {
#pragma unroll
    for (Real& lane : on) lane = same;
  }
};

template <class OnLane>
PATHFOLD_INLINE Lanes by_lane(OnLane on_lane) {
  Lanes result;
#pragma unroll
  for (int i = 0; i < kLanes; ++i) result.on[i] = on_lane(i);
  return result;
}

template <auto function>
PATHFOLD_INLINE Lanes each(const Lanes& a) {
  return by_lane([&](int i) { return function(a.on[i]); });
}

template <auto function, class... Rest>
PATHFOLD_INLINE Lanes each(const Lanes& a, const Lanes& b, const Rest&... rest) {
  return by_lane([&](int i) { return function(a.on[i], b.on[i], Lanes(rest).on[i]...); });
}

template <auto holds>
PATHFOLD_INLINE bool on_all_lanes(const Lanes& a) {
  bool all = true;
#pragma unroll
  for (const Real lane : a.on) all &= holds(lane);
  return all;
}

PATHFOLD_INLINE bool is_zero(Real a) { return a == 0; }
PATHFOLD_INLINE bool any(Real condition) { return condition != 0; }
PATHFOLD_INLINE bool any(const Lanes& condition) { return !on_all_lanes<is_zero>(condition); }

template <int size>
PATHFOLD_INLINE Real polynomial(Real x, const Real (&coefficients)[size]) {
  Real sum = coefficients[size - 1];
#pragma unroll
  for (int i = size - 2; i >= 0; --i) sum = fma(sum, x, coefficients[i]);
  return sum;
}

}  // namespace pathfold
