// Turns dates into times in years from the valuation date, and back.
#pragma once

#include <optional>
#include <string>

#include "market/calendar.hpp"

namespace pathfold {

// Times closer than this, 0.03 seconds, are one moment. The times of one schedule lie more than twice this apart.
constexpr double kSameTime = 1e-9;
// In years: no time of a job lies further from today, either way.
constexpr double kHorizon = 200;

enum class DayCount { act_365f, act_360, act_act_isda, thirty_360, thirty_e_360 };

class Clock {
 public:
  // Without a valuation date: it knows times only.
  Clock() = default;
  explicit Clock(Date today, DayCount day_count = DayCount::act_365f, Calendar calendar = {});

  std::optional<Date> today() const { return today_; }
  const Calendar& calendar() const { return calendar_; }

  // These two need a valuation date. Later dates have later times: where 30/360 would give two dates one time, they
  // are kept 4 kSameTime apart, so that each keeps its own fixing.
  double time_of(Date date) const;
  // The last date that is not after `time`.
  Date date_at(double time) const;

  // The ISO date of `time`, if the job has a valuation date and a date falls on that time.
  std::optional<std::string> date_text(double time) const;
  // For messages: that date, or else "time 0.25".
  std::string describe(double time) const;

 private:
  std::optional<Date> today_;
  DayCount day_count_ = DayCount::act_365f;
  Calendar calendar_;
};

}  // namespace pathfold
