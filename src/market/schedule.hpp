// Regular dates between two dates, such as monthly, rolled to business days.
#pragma once

#include <vector>

#include "market/calendar.hpp"

namespace pathfold {

struct Period {
  enum class Unit { day, week, month };
  int count = 1;
  Unit unit = Unit::month;
};

// Which end takes the days that are left over, and whether as a period of their own or added to the one beside them.
enum class Stub { short_last, long_last, short_first, long_first };

struct ScheduleRule {
  Date from;
  Date to;
  Period period;
  Roll roll = Roll::modified_following;
  Stub stub = Stub::short_last;
  // Monthly dates counted from a month's last business day, or a later day of it, stay at the month's end.
  bool end_of_month = false;
};

// Increasing, with both ends. Dates that roll to one day count once. A period in days counts business days, and only
// those between the ends, unless the roll is `none`.
std::vector<Date> dates_of(const ScheduleRule& rule, const Calendar& calendar);

}  // namespace pathfold
