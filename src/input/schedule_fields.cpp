// The getter for schedules: a count, a list, or a rule.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "input/calendar_keys.hpp"
#include "input/fields.hpp"
#include "input/reading.hpp"
#include "input/text.hpp"
#include "market/schedule.hpp"

namespace pathfold {
namespace {

constexpr std::string_view kExpectedSchedule =
    R"(a count, a list of times, a frequency such as "monthly", or a rule such as {every = "3M", from = 2027-01-04})";
constexpr std::string_view kExpectedPeriod =
    R"("daily", "weekly", "monthly", "quarterly", "semiannual", "annual", or a period such as "2W", "6M" or "1Y")";

std::optional<Period> period_named(std::string_view written) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 13> kFrequencies{{{"daily", "1d"},
                                                                                        {"day", "1d"},
                                                                                        {"weekly", "1w"},
                                                                                        {"week", "1w"},
                                                                                        {"monthly", "1m"},
                                                                                        {"month", "1m"},
                                                                                        {"quarterly", "3m"},
                                                                                        {"quarter", "3m"},
                                                                                        {"semiannual", "6m"},
                                                                                        {"annual", "1y"},
                                                                                        {"annually", "1y"},
                                                                                        {"yearly", "1y"},
                                                                                        {"year", "1y"}}};
  std::string name = lower_case(trimmed(written));
  for (const auto& [frequency, period] : kFrequencies) {
    if (name == frequency) name = period;
  }
  constexpr int kLargestCount = 1000;
  int count = 0;
  const std::string_view unit = std::from_chars(name.data(), name.data() + name.size(), count).ptr;
  if (count < 1 || count > kLargestCount) return std::nullopt;
  if (unit == "d") return Period{count, Period::Unit::day};
  if (unit == "w") return Period{count, Period::Unit::week};
  if (unit == "m") return Period{count, Period::Unit::month};
  if (unit == "y") return Period{12 * count, Period::Unit::month};
  return std::nullopt;
}

struct WrittenRule {
  std::optional<Date> from;
  std::optional<Date> to;
  ScheduleRule rule{.stub = Stub::short_first};
  Calendar calendar;
};

std::optional<Date> read_rule_end(Fields& table, std::string_view key) {
  if (!table.has(key)) return std::nullopt;
  const double time = table.time(key);
  if (!table.is_good(key) || !table.clock().today()) return std::nullopt;
  return table.clock().date_at(time);
}

void read_rule_table(Fields& table, WrittenRule& written) {
  ScheduleRule& rule = written.rule;
  const std::string every = table.text("every");
  const std::optional<Period> period = period_named(every);
  if (!period) table.problem("every", fmt::format("expected {}, found {}", kExpectedPeriod, in_quotes(every)));
  rule.period = period.value_or(Period{});
  written.from = read_rule_end(table, "from");
  written.to = read_rule_end(table, "to");
  // Otherwise dates count back from the end, so that a trade keeps its dates as it ages.
  if (written.from) rule.stub = Stub::short_last;
  if (table.has("stub")) {
    rule.stub = static_cast<Stub>(table.choice_index("stub", {"short_last", "long_last", "short_first", "long_first"}));
  }
  if (table.has("roll")) {
    rule.roll = static_cast<Roll>(
        table.choice_index("roll", {"following", "modified_following", "preceding", "modified_preceding", "none"}));
  }
  rule.end_of_month = table.flag("end_of_month", false);
  if (rule.end_of_month && rule.period.unit != Period::Unit::month) {
    table.problem("end_of_month", "applies only to a period of months or years");
  }
  written.calendar = read_calendar(table, written.calendar);
  table.refuse_unknown_keys();
}

}  // namespace

// False if the maturity, read from this table or one around it, may be a stand-in.
bool Fields::trusts_maturity() const {
  for (const TableState* table = table_; table != nullptr; table = table->parent) {
    const auto maturity = table->keys.find("maturity");
    if (table->has_bad_time || (maturity != table->keys.end() && maturity->second.has_problem)) return false;
  }
  return true;
}

std::vector<double> Fields::counted_schedule(std::string_view key, double maturity, double start) {
  const u64 count = whole(key, 1, kMaxScheduleLength);
  const auto parts = static_cast<double>(count);
  const double span = maturity - start;
  if (span < -kSameTime) {
    if (trusts_maturity())
      problem(key, "a count runs from today, which is after maturity; expected dates, or a `start`");
    return {maturity};
  }
  if (count > 1 && span / parts <= 4 * kSameTime) {
    // With no span at all, the times are one.
    if (span != 0 && trusts_maturity()) {
      record(key, node(key),
             fmt::format("there is no room for {} times between {} and the maturity, {}; list the times instead", count,
                         start == 0 ? "today" : "the start", clock().describe(maturity)));
    }
    return {maturity};
  }
  std::vector<double> values(count, maturity);
  for (u64 i = 1; i < count; ++i) values[i - 1] = start + span * static_cast<double>(i) / parts;
  return values;
}

std::vector<double> Fields::ruled_schedule(std::string_view key, double maturity, double start) {
  WrittenRule written{.calendar = clock().calendar()};
  if (is_table(key)) {
    Fields rule_table = table(key);
    read_rule_table(rule_table, written);
  } else if (const std::optional<Period> period = period_named(text(key))) {
    written.rule.period = *period;
  } else {
    refuse(key, *node(key), kExpectedSchedule);
  }
  if (!is_good(key) || !needs_dates(key, *node(key), "a calendar schedule") || !trusts_maturity()) return {maturity};

  ScheduleRule& rule = written.rule;
  const Date maturity_date = clock().date_at(maturity);
  rule.from = written.from.value_or(clock().date_at(start));
  rule.to = written.to.value_or(maturity_date);
  if (rule.from > rule.to) {
    record(key, node(key),
           fmt::format("starts on {}, after its end on {}; expected an earlier `from` or `start`", iso_text(rule.from),
                       iso_text(rule.to)));
    return {maturity};
  }

  // The maturity is a term of the trade, so it is not rolled: it stands in for the date that it would roll to.
  const bool ends_at_maturity = rule.to == maturity_date;
  const bool is_daily = rule.period.unit == Period::Unit::day;
  const Date last =
      ends_at_maturity && !is_daily ? std::min(rule.to, written.calendar.roll(rule.to, rule.roll)) : rule.to;
  // Without `from`, the first period begins at the start, which is no date of the schedule.
  const Date first = is_daily ? rule.from : std::max(rule.from, written.calendar.roll(rule.from, rule.roll));
  const bool drops_start = !written.from;
  std::vector<double> values;
  for (const Date date : dates_of(rule, written.calendar)) {
    if ((drops_start && date <= first) || (ends_at_maturity && date >= last)) continue;
    values.push_back(clock().time_of(date));
  }
  if (ends_at_maturity) values.push_back(maturity);
  if (values.empty())
    record(key, node(key), fmt::format("has no business day from {} to {}", iso_text(rule.from), iso_text(rule.to)));
  return values;
}

std::vector<double> Fields::schedule(std::string_view key, double maturity, double start) {
  const InputNode* found = needed(key, kExpectedSchedule);
  if (found == nullptr) return {maturity};
  u64& scheduled_times = table_->reading->scheduled_times;
  if (scheduled_times > kMaxScheduledTimes) {
    discard(key);
    return {maturity};
  }
  std::vector<double> values;
  if (is_list(key)) {
    values = times(key);
  } else if (as_number(*found)) {
    values = counted_schedule(key, maturity, start);
  } else if (is_table(key) || is_text(key)) {
    values = ruled_schedule(key, maturity, start);
  } else {
    refuse(key, *found, kExpectedSchedule);
  }
  scheduled_times += values.size();
  if (scheduled_times > kMaxScheduledTimes) {
    record(key, found,
           fmt::format("expected at most {} times in all the schedules of a job together", kMaxScheduledTimes));
  }
  if (!is_good(key)) return {maturity};

  const auto late = std::ranges::upper_bound(values, maturity + kSameTime);
  if (late != values.end()) {
    if (trusts_maturity()) {
      const InputNode* at = is_list(key) ? &(*found->as<InputNode::List>())[late - values.begin()] : found;
      record(key, at,
             fmt::format("{} is after the maturity, {}; expected no later time", clock().describe(*late),
                         clock().describe(maturity)));
    }
    discard(key);
    return {maturity};
  }
  if (!values.empty() && values.back() >= maturity - kSameTime) values.back() = maturity;
  return values;
}

}  // namespace pathfold
