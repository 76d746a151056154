// Turns dates into times in years from the valuation date, and back.
#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace pathfold {

using Date = std::chrono::sys_days;

// Times closer than this, 0.03 seconds, are one moment. The times of one schedule lie more than twice this apart.
constexpr double kSameTime = 1e-9;

class Clock {
 public:
  // The ISO date of `time`, if the job has a valuation date and a date falls on that time.
  std::optional<std::string> date_text(double time) const;
  // For messages: that date, or else "time 0.25".
  std::string describe(double time) const;
};

}  // namespace pathfold
