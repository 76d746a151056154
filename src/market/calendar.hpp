// Dates, business days and roll rules.
#pragma once

#include <bitset>
#include <chrono>
#include <string>
#include <vector>

namespace pathfold {

using Date = std::chrono::sys_days;

// 2027-01-04
std::string iso_text(Date date);
// The same day of a later or earlier month, or that month's last day if it is shorter.
Date add_months(Date date, int months);
Date last_day_of_month(Date date);

// Where a date goes if it is no business day. A modified rule turns round rather than leave the month.
enum class Roll { following, modified_following, preceding, modified_preceding, none };

class Calendar {
 public:
  // Bit 0 is Sunday.
  using Weekend = std::bitset<7>;
  static constexpr Weekend kSaturdayAndSunday{0b1000001};

  Calendar() = default;
  // At least one day of the week is open. Holidays come in any order.
  Calendar(Weekend weekend, std::vector<Date> holidays);

  Weekend weekend() const { return weekend_; }
  const std::vector<Date>& holidays() const { return holidays_; }

  bool is_business_day(Date date) const;
  Date roll(Date date, Roll rule) const;
  // The count-th business day after the date, or before it if the count is negative.
  Date advance(Date date, int count) const;

 private:
  Weekend weekend_ = kSaturdayAndSunday;
  std::vector<Date> holidays_;
};

}  // namespace pathfold
