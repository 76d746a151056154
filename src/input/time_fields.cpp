// The getters for dates, times and payment lags.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "input/fields.hpp"
#include "input/reading.hpp"
#include "input/text.hpp"

namespace pathfold {
namespace {

constexpr std::string_view kExpectedDate = "a date such as 2027-01-04";
constexpr std::string_view kExpectedTime = "a time in years or a date such as 2027-01-04";

// The three numbers of text such as 2027-01-04 or 3/4/27, with midnight after it or nothing.
std::optional<std::array<int, 3>> date_numbers(std::string_view text) {
  std::array<int, 3> numbers{};
  for (int& number : numbers) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || number < 0 || number > 9999) return std::nullopt;
    text.remove_prefix(end - text.data());
    if (&number == &numbers.back()) break;
    if (text.find_first_of("-/.") != 0) return std::nullopt;
    text.remove_prefix(1);
  }
  const bool is_midnight = text.find_first_of("T ") == 0 && text.find_first_not_of("0:.Z", 1) == std::string_view::npos;
  return text.empty() || is_midnight ? std::optional(numbers) : std::nullopt;
}

}  // namespace

std::optional<Date> Fields::date_in(std::string_view key, const InputNode& node, std::string_view expected) {
  if (const auto* date = node.as<Date>()) return *date;
  const auto* text = node.as<std::string>();
  const auto numbers = text != nullptr ? date_numbers(trimmed(*text)) : std::nullopt;
  if (!numbers) {
    refuse(key, node, expected);
    return std::nullopt;
  }
  const auto [year, month, day] = *numbers;
  if (year < 1000) {
    record(key, &node,
           fmt::format("the date {} is ambiguous, as countries order its parts differently; write year-month-day, such "
                       "as 2027-01-04",
                       in_quotes(*text)));
    return std::nullopt;
  }
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (month <= 12 && day <= 31 && date.ok()) return date;
  record(key, &node, fmt::format("there is no date {}; expected year-month-day", in_quotes(*text)));
  return std::nullopt;
}

std::optional<Date> Fields::date(std::string_view key) {
  const InputNode* found = needed(key, kExpectedDate);
  return found != nullptr ? date_in(key, *found, kExpectedDate) : std::nullopt;
}

std::vector<Date> Fields::dates(std::string_view key) {
  std::vector<Date> values;
  each_item(key, needed(key, "a list of dates"), "a list of dates", [&](const InputNode& item) {
    const std::optional<Date> value = date_in(key, item, kExpectedDate);
    if (value) values.push_back(*value);
    return value.has_value();
  });
  return values;
}

// True if the job has a valuation date. Its absence is one problem, however many dates there are.
bool Fields::needs_dates(std::string_view key, const InputNode& at, std::string_view what) {
  Reading& reading = *table_->reading;
  if (reading.clock->today() && !reading.excuses_dates) return true;
  if (!reading.excuses_dates)
    record(key, &at, fmt::format("{} needs valuation_date under [market], such as 2027-01-04", what));
  reading.excuses_dates = true;
  discard(key);
  return false;
}

std::optional<double> Fields::time_in(std::string_view key, const InputNode& node) {
  std::optional<double> time = as_number(node);
  const bool is_digits = !node.cell.empty() && std::ranges::all_of(node.cell, is_digit);
  if (is_digits && node.cell.size() == std::string_view("20270104").size()) {
    const std::string_view digits = node.cell;
    return time_in(key, {fmt::format("{}-{}-{}", digits.substr(0, 4), digits.substr(4, 2), digits.substr(6))});
  }
  if (is_digits && node.cell.size() == std::string_view("46391").size()) {
    record(key, &node,
           fmt::format("expected {}, found {}, which looks like a spreadsheet's day number; format the column as dates",
                       kExpectedTime, node.cell));
    return std::nullopt;
  }
  if (!time) {
    const std::optional<Date> date = date_in(key, node, kExpectedTime);
    if (!date || !needs_dates(key, node, "a date")) return std::nullopt;
    time = clock().time_of(*date);
  }
  if (std::abs(*time) <= kHorizon) return std::abs(*time) <= kSameTime ? 0 : *time;
  refuse(key, node, fmt::format("{}, within {} years of today", kExpectedTime, kHorizon));
  return std::nullopt;
}

double Fields::time(std::string_view key) {
  const InputNode* found = needed(key, kExpectedTime);
  const std::optional<double> value = found != nullptr ? time_in(key, *found) : std::nullopt;
  if (!value) table_->has_bad_time = true;
  return value.value_or(1.0);
}

std::vector<double> Fields::ordered_times(std::string_view key, bool may_fall) {
  constexpr std::string_view kExpected = "a list of times in years or dates";
  const InputNode* list = needed(key, kExpected);
  if (is_list(key) && list->as<InputNode::List>()->size() > kMaxScheduleLength) {
    refuse(key, *list, fmt::format("at most {} times", kMaxScheduleLength));
    return {};
  }
  std::vector<double> values;
  const bool all_good = each_item(key, list, kExpected, [&](const InputNode& item) {
    const std::optional<double> value = time_in(key, item);
    if (value) values.push_back(*value);
    return value.has_value();
  });
  if (!all_good || values.empty()) return {};

  const double direction = may_fall && values.back() < values.front() ? -1 : 1;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double gap = direction * (values[i] - values[i - 1]);
    if (gap > 2 * kSameTime) continue;
    const std::string here = clock().describe(values[i]);
    record(key, &(*list->as<InputNode::List>())[i],
           gap >= -2 * kSameTime
               ? fmt::format("{} is listed twice; expected each time once", here)
               : fmt::format("{} comes after {}; expected the times in order", here, clock().describe(values[i - 1])));
    return {};
  }
  return values;
}

std::vector<double> Fields::times(std::string_view key) { return ordered_times(key, false); }
std::vector<double> Fields::times_either_way(std::string_view key) { return ordered_times(key, true); }

std::vector<double> Fields::payment_times(std::span<const double> fixings) {
  constexpr std::string_view kKey = "payment_lag";
  constexpr u64 kLongestLag = 1000;
  std::vector<double> payments(fixings.begin(), fixings.end());
  const auto lag = static_cast<int>(whole(kKey, 0, kLongestLag, 0));
  if (lag == 0 || !needs_dates(kKey, *node(kKey), "a lag in business days")) return payments;
  std::optional<Date> fixed;
  double paid = 0;
  for (double& time : payments) {
    const Date date = clock().date_at(time);
    if (date != fixed) paid = clock().time_of(clock().calendar().advance(date, lag));
    fixed = date;
    time = paid;
  }
  return payments;
}

}  // namespace pathfold
