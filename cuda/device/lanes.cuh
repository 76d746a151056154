// A value on the four paths of one thread. The four share each table read, branch and Philox call.
#pragma once

#include "cuda/device/hardware.cuh"
#include "cuda/launch_arguments.hpp"

namespace pathfold {

#if PATHFOLD_SINGLE
using Real = float;
#else
using Real = double;
#endif
using Arguments = LaunchArguments<Real>;

// On a multiprocessor. Naming it lets the compiler spend up to 128 registers on keeping constants at hand.
constexpr int kFewestBlocks = 4;

constexpr int kLanes = kPathsPerCall;

constexpr int kRound = kBlockThreads * kLanes;

PATHFOLD_INLINE int paths_in_chunk(const Arguments& arguments, u64 first) {
  const u64 whole = static_cast<u64>(arguments.rounds) * kRound;
  return static_cast<int>(arguments.end_path - first < whole ? arguments.end_path - first : whole);
}

struct alignas(16) Lanes {
  Real on[kLanes];

  Lanes() = default;
  PATHFOLD_INLINE Lanes(Real same) : on{same, same, same, same} {}
  PATHFOLD_INLINE Lanes(Real a, Real b, Real c, Real d) : on{a, b, c, d} {}
};

template <auto function>
PATHFOLD_INLINE Lanes each(const Lanes& a) {
  return {function(a.on[0]), function(a.on[1]), function(a.on[2]), function(a.on[3])};
}

template <auto function, class... Rest>
PATHFOLD_INLINE Lanes each(const Lanes& a, const Lanes& b, const Rest&... rest) {
  const auto on = [&](int i) { return function(a.on[i], b.on[i], Lanes(rest).on[i]...); };
  return {on(0), on(1), on(2), on(3)};
}

PATHFOLD_INLINE bool any(Real condition) { return condition != 0; }
PATHFOLD_INLINE bool any(const Lanes& c) { return any(c.on[0]) | any(c.on[1]) | any(c.on[2]) | any(c.on[3]); }

template <int size>
PATHFOLD_INLINE Real polynomial(Real x, const Real (&coefficients)[size]) {
  Real sum = coefficients[size - 1];
#pragma unroll
  for (int i = size - 2; i >= 0; --i) sum = fma(sum, x, coefficients[i]);
  return sum;
}

}  // namespace pathfold
