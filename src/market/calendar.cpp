#include "market/calendar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/errors.hpp"

namespace pathfold {

using std::chrono::year_month_day;

std::string iso_text(Date date) {
  const year_month_day parts(date);
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(parts.year()), static_cast<unsigned>(parts.month()),
                     static_cast<unsigned>(parts.day()));
}

Date add_months(Date date, int months) {
  const year_month_day moved = year_month_day(date) + std::chrono::months(months);
  return moved.ok() ? Date(moved) : Date(moved.year() / moved.month() / std::chrono::last);
}

Date last_day_of_month(Date date) {
  const year_month_day parts(date);
  return parts.year() / parts.month() / std::chrono::last;
}

Calendar::Calendar(Weekend weekend, std::vector<Date> holidays) : weekend_(weekend), holidays_(std::move(holidays)) {
  require(!weekend_.all(), "a week has a business day");
  std::ranges::sort(holidays_);
}

bool Calendar::is_business_day(Date date) const {
  return !weekend_[std::chrono::weekday(date).c_encoding()] && !std::ranges::binary_search(holidays_, date);
}

Date Calendar::roll(Date date, Roll rule) const {
  if (rule == Roll::none || is_business_day(date)) return date;
  const int direction = rule == Roll::following || rule == Roll::modified_following ? 1 : -1;
  const Date rolled = advance(date, direction);
  const bool keeps_month = rule == Roll::modified_following || rule == Roll::modified_preceding;
  return keeps_month && last_day_of_month(rolled) != last_day_of_month(date) ? advance(date, -direction) : rolled;
}

Date Calendar::advance(Date date, int count) const {
  const std::chrono::days step(count < 0 ? -1 : 1);
  for (int left = std::abs(count); left > 0; left -= is_business_day(date) ? 1 : 0) date += step;
  return date;
}

}  // namespace pathfold
