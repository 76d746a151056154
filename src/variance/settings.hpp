// What a job asks for to lower its sampling error, and when to stop.
#pragma once

#include <cstdint>

#include "core/portable.hpp"

namespace pathfold {

// Enough for Student's interval to hold with skewed errors, and few enough to leave each many points.
constexpr int kScrambles = 32;

// How a run's paths make its independent samples.
struct Sampling {
  int scrambles = 1;         // more than one for Sobol points
  int paths_per_sample = 1;  // two for antithetic pairs

  bool is_sobol() const { return scrambles > 1; }
  bool is_antithetic() const { return paths_per_sample > 1; }
  // Every count of paths is a multiple of this.
  u64 unit() const { return static_cast<u64>(scrambles) * paths_per_sample; }
  bool operator==(const Sampling&) const = default;
};

// A price meets it if its standard error is within either.
struct ErrorTarget {
  double absolute = 0;
  double relative = 0;

  bool is_set() const { return absolute > 0 || relative > 0; }
};

enum class Shifting : std::uint8_t { where_needed, always, never };

struct VarianceSettings {
  Sampling sampling;
  bool control_variate = false;
  Shifting shifting = Shifting::where_needed;
  ErrorTarget target;
};

}  // namespace pathfold
