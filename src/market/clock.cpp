#include "market/clock.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/errors.hpp"

namespace pathfold {
namespace {

constexpr std::chrono::days kOneDay{1};

int day_of_month(Date date) { return static_cast<int>(static_cast<unsigned>(std::chrono::year_month_day(date).day())); }

double act_act_years(Date from, Date to) {
  const auto year_of = [](Date date) { return std::chrono::year_month_day(date).year(); };
  const auto part_of_year = [&](Date date) {
    const std::chrono::year year = year_of(date);
    return static_cast<double>((date - Date(year / 1 / 1)).count()) / (year.is_leap() ? 366 : 365);
  };
  return static_cast<double>((year_of(to) - year_of(from)).count()) + (part_of_year(to) - part_of_year(from));
}

int days_in_months_of_thirty(Date from, Date to, DayCount day_count) {
  const std::chrono::year_month_day start(from);
  const std::chrono::year_month_day end(to);
  const int first = std::min(day_of_month(from), 30);
  const bool caps_last = day_count == DayCount::thirty_e_360 || first == 30;
  const int last = std::min(day_of_month(to), caps_last ? 30 : 31);
  return 30 * static_cast<int>((end.year() / end.month() - start.year() / start.month()).count()) + last - first;
}

double thirty_360_years(Date today, Date date, DayCount day_count) {
  const auto days_to = [&](Date to) { return days_in_months_of_thirty(today, to, day_count); };
  const int days = days_to(date);
  // Each 31st shares its count with one neighbour. The 31st gives way, unless it is today.
  const auto yields_to = [&](Date neighbour) {
    return date != today && days_to(neighbour) == days && (day_of_month(date) == 31 || neighbour == today);
  };
  const int side = (yields_to(date - kOneDay) ? 1 : 0) - (yields_to(date + kOneDay) ? 1 : 0);
  return days / 360.0 + side * 4 * kSameTime;
}

}  // namespace

Clock::Clock(Date today, DayCount day_count, Calendar calendar)
    : today_(today), day_count_(day_count), calendar_(std::move(calendar)) {}

double Clock::time_of(Date date) const {
  require(today_.has_value(), "a date needs a valuation date");
  const auto days = static_cast<double>((date - *today_).count());
  switch (day_count_) {
    case DayCount::act_365f: return days / 365;
    case DayCount::act_360: return days / 360;
    case DayCount::act_act_isda: return act_act_years(*today_, date);
    default: return thirty_360_years(*today_, date, day_count_);
  }
}

Date Clock::date_at(double time) const {
  require(today_.has_value() && std::abs(time) <= 2 * kHorizon, "a date is sought near a valuation date");
  const double days_per_year = day_count_ == DayCount::act_360 ? 360 : day_count_ == DayCount::act_365f ? 365 : 365.25;
  Date date = *today_ + std::chrono::days(std::lround(time * days_per_year));
  while (time_of(date) <= time + kSameTime) date += kOneDay;
  while (time_of(date) > time + kSameTime) date -= kOneDay;
  return date;
}

std::optional<std::string> Clock::date_text(double time) const {
  if (!today_ || !(std::abs(time) <= 2 * kHorizon)) return std::nullopt;
  const Date date = date_at(time);
  if (time - time_of(date) > kSameTime) return std::nullopt;
  return iso_text(date);
}

std::string Clock::describe(double time) const { return date_text(time).value_or(fmt::format("time {:.10g}", time)); }

}  // namespace pathfold
