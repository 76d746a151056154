#include "market/schedule.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace pathfold {
namespace {

std::vector<Date> unrolled_dates(const ScheduleRule& rule, const Calendar& calendar, bool counts_business_days) {
  const bool forwards = rule.stub == Stub::short_last || rule.stub == Stub::long_last;
  const Date anchor = forwards ? rule.from : rule.to;
  const Date end = forwards ? rule.to : rule.from;
  const int stride = forwards ? rule.period.count : -rule.period.count;
  const bool at_month_end = rule.end_of_month && anchor >= calendar.roll(last_day_of_month(anchor), Roll::preceding);

  std::vector<Date> dates{anchor};
  const auto next_date = [&]() -> Date {
    if (counts_business_days) return calendar.advance(dates.back(), stride);
    // From the anchor, not the previous date, so that February does not shorten the months after it.
    const int units = stride * static_cast<int>(dates.size());
    if (rule.period.unit == Period::Unit::day) return anchor + std::chrono::days(units);
    if (rule.period.unit == Period::Unit::week) return anchor + std::chrono::weeks(units);
    return at_month_end ? last_day_of_month(add_months(anchor, units)) : add_months(anchor, units);
  };
  Date next = next_date();
  for (; forwards ? next < end : next > end; next = next_date()) dates.push_back(next);

  const auto rolled = [&](Date date) { return calendar.roll(date, rule.roll); };
  const bool has_stub = rolled(next) != rolled(end) && rolled(dates.back()) != rolled(end);
  const bool is_long = rule.stub == Stub::long_last || rule.stub == Stub::long_first;
  if (has_stub && is_long && dates.size() > 1) dates.pop_back();
  dates.push_back(end);
  return dates;
}

}  // namespace

std::vector<Date> dates_of(const ScheduleRule& rule, const Calendar& calendar) {
  require(rule.from <= rule.to && rule.period.count > 0, "a schedule runs forwards");
  const bool counts_business_days = rule.period.unit == Period::Unit::day && rule.roll != Roll::none;
  ScheduleRule inner = rule;
  if (counts_business_days) {
    inner.from = calendar.roll(rule.from, Roll::following);
    inner.to = calendar.roll(rule.to, Roll::preceding);
    if (inner.from > inner.to) return {};
  }
  std::vector<Date> dates = unrolled_dates(inner, calendar, counts_business_days);
  for (Date& date : dates) date = calendar.roll(date, rule.roll);
  std::ranges::sort(dates);
  dates.erase(std::unique(dates.begin(), dates.end()), dates.end());
  return dates;
}

}  // namespace pathfold
