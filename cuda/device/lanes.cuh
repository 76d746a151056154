// A value on the one, two, four or eight paths of a thread. They share each table read, branch and Philox call.
#pragma once

#include "cuda/device/hardware.cuh"
#include "cuda/launch_arguments.hpp"

#ifndef PATHFOLD_LANES
#define PATHFOLD_LANES 4
#endif
#ifndef PATHFOLD_ROUND
#define PATHFOLD_ROUND (kBlockThreads * kPathsPerCall)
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
constexpr int kRound = PATHFOLD_ROUND;
constexpr int kPathThreads = kRound / kLanes;

// On a multiprocessor. Naming it lets the compiler spend all of a thread's registers on keeping constants at hand.
constexpr int kRegisters = PATHFOLD_REGISTERS;
constexpr int kFewestBlocks = 65536 / (kRegisters * kPathThreads);

PATHFOLD_INLINE int paths_in_chunk(const Arguments& arguments, u64 first) {
  const u64 whole = static_cast<u64>(arguments.rounds) * kRound;
  return static_cast<int>(arguments.end_path - first < whole ? arguments.end_path - first : whole);
}

// The lanes are spelled out. A loop over them in each operation makes a long kernel five times as slow to compile.
template <int... lanes>
struct alignas(kLanes < 4 ? kLanes * sizeof(Real) : 16) LanesOf {
  Real on[kLanes];

  LanesOf() = default;
  PATHFOLD_INLINE LanesOf(Real same) : on{(void(lanes), same)...} {}

  template <class OnLane, class... Operands>
  static PATHFOLD_INLINE LanesOf from(OnLane of_lane, const Operands&... operands) {
    LanesOf result;
    ((result.on[lanes] = of_lane(lanes, operands...)), ...);
    return result;
  }
};

#if PATHFOLD_LANES == 1
using Lanes = LanesOf<0>;
#elif PATHFOLD_LANES == 2
using Lanes = LanesOf<0, 1>;
#elif PATHFOLD_LANES == 4
using Lanes = LanesOf<0, 1, 2, 3>;
#else
using Lanes = LanesOf<0, 1, 2, 3, 4, 5, 6, 7>;
#endif

template <class OnLane>
PATHFOLD_INLINE Lanes by_lane(OnLane of_lane) {
  return Lanes::from(of_lane);
}

PATHFOLD_INLINE Real on_lane(Real same, int /*lane*/) { return same; }
PATHFOLD_INLINE Real on_lane(const Lanes& values, int lane) { return values.on[lane]; }

template <auto function>
struct OfLane {
  template <class... Operands>
  PATHFOLD_INLINE Real operator()(int lane, const Operands&... operands) const {
    return function(on_lane(operands, lane)...);
  }
};

template <auto function>
PATHFOLD_INLINE Lanes each(const Lanes& a) {
  return Lanes::from(OfLane<function>(), a);
}

template <auto function, class First, class Second, class... Rest>
PATHFOLD_INLINE Lanes each(const First& a, const Second& b, const Rest&... rest) {
  return Lanes::from(OfLane<function>(), a, b, rest...);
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
