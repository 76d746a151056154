// A skewed increment of a log price whose exponential has mean 1: the Milstein term without losing the martingale.
#pragma once

#include "program/value.hpp"

namespace pathfold {

// Up to here the series below misses the mean of 1 by less than 1e-7, and by about 1e-14 at a usual tilt.
constexpr double kMostTilt = 0.1;

// The log of the density of a normal with mean deviation / e^tilt and deviation e^-tilt over the standard one, at the
// standard normal z. To leading order it is deviation * z - deviation^2 / 2 - tilt * (z^2 - 1).
inline Value skewed_step(Value deviation, Value tilt, Value z) {
  const Value growth = tilt * (1 + tilt * (1.0 / 2 + tilt * (1.0 / 6 + tilt * (1.0 / 24))));  // e^tilt - 1
  const Value shift = deviation - growth * z;
  return shift * (z - 0.5 * shift) + tilt;
}

}  // namespace pathfold
