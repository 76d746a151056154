// Dates as spreadsheets show them: 2027-04-03, 03/04/2027, 3-Apr-27, Saturday, April 3, 2027.
#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <string>

#include "input/cell.hpp"
#include "input/text.hpp"

namespace pathfold {
namespace {

constexpr std::array<std::string_view, 12> kMonthNames{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdayNames{"monday", "tuesday",  "wednesday", "thursday",
                                                        "friday", "saturday", "sunday"};

// From 1, or 0 if the word starts none of the names.
int number_of_name(std::string_view word, std::span<const std::string_view> names) {
  const auto name = std::ranges::find_if(names, [&](std::string_view full) { return full.starts_with(word); });
  return word.size() < 3 || name == names.end() ? 0 : static_cast<int>(name - names.begin()) + 1;
}

struct DateParts {
  std::array<int, 3> values{};
  std::array<std::size_t, 3> digits{};  // 0 for a month's name
  std::size_t count = 0;

  bool names_month() const { return digits[0] == 0 || digits[1] == 0; }
};

bool is_midnight_or_nothing(std::string_view rest) {
  if (rest.empty()) return true;
  if (rest.front() != ' ' && rest.front() != 'T') return false;
  const std::string time = lower_case(trimmed(rest.substr(1)));
  if (time == "12:00 am" || time == "12:00:00 am") return true;
  return time.find(':') != std::string::npos && time.find_first_not_of("0:.+z") == std::string::npos;
}

std::optional<DateParts> date_parts(std::string_view text) {
  const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
  DateParts parts;
  std::string marks;
  while (parts.count < 3) {
    if (text.empty()) return std::nullopt;
    const bool is_word = is_letter(text.front());
    const auto* end = is_word ? std::ranges::find_if_not(text, is_letter) : std::ranges::find_if_not(text, is_digit);
    const std::string_view token(text.begin(), end);
    text.remove_prefix(std::max<std::size_t>(token.size(), 1));
    if (token.empty()) {
      marks += *end;
    } else if (!is_word) {
      if (token.size() > 4 || token.size() == 3) return std::nullopt;
      std::from_chars(token.begin(), token.end(), parts.values[parts.count]);
      parts.digits[parts.count++] = token.size();
    } else if (const std::string word = lower_case(token); number_of_name(word, kMonthNames) > 0) {
      parts.values[parts.count++] = number_of_name(word, kMonthNames);
    } else if (word != "st" && word != "nd" && word != "rd" && word != "th" &&
               number_of_name(word, kWeekdayNames) == 0) {
      return std::nullopt;
    }
  }
  const bool has_right_marks = parts.names_month() ? marks.find_first_not_of("-/., ") == std::string::npos
                                                   : marks == "--" || marks == "//" || marks == "..";
  const bool is_date = has_right_marks && parts.digits[2] > 0 && parts.digits[0] + parts.digits[1] > 0;
  return is_date && is_midnight_or_nothing(text) ? std::optional(parts) : std::nullopt;
}

// The order that the date itself shows.
DateOrder evident_order(const DateParts& parts) {
  if (parts.digits[0] == 4) return DateOrder::year_first;
  if (parts.digits[0] == 0) return DateOrder::month_first;
  if (parts.digits[1] == 0) return DateOrder::day_first;
  // 27/04/03 may also start with its year.
  if (parts.digits[2] != 4 || (parts.values[0] > 12) == (parts.values[1] > 12)) return DateOrder::unknown;
  return parts.values[0] > 12 ? DateOrder::day_first : DateOrder::month_first;
}

}  // namespace

void NotationClues::note_date(std::string_view cell) {
  constexpr std::size_t kShortest = std::string_view("3/4/2027").size();
  const std::optional<DateParts> parts = cell.size() < kShortest ? std::nullopt : date_parts(cell);
  if (!parts || parts->names_month()) return;
  days_first += evident_order(*parts) == DateOrder::day_first ? 1 : 0;
  months_first += evident_order(*parts) == DateOrder::month_first ? 1 : 0;
}

bool read_cell_date(InputNode& node, DateOrder order) {
  const std::optional<DateParts> parts = date_parts(node.cell);
  if (!parts) return false;
  const auto [first, second, third] = parts->values;
  if (order == DateOrder::unknown || parts->names_month() || parts->digits[0] == 4) order = evident_order(*parts);
  if (order == DateOrder::unknown && first == second && parts->digits[2] == 4) order = DateOrder::day_first;
  if (order == DateOrder::unknown) {
    node.value = InputNode::Other{in_quotes(node.cell) + ", which is ambiguous, as countries order a date's parts " +
                                  R"(differently; set date_order = "dmy", "mdy" or "ymd" under [book])"};
    return true;
  }
  const bool is_year_first = order == DateOrder::year_first;
  const int year = is_year_first ? first : third;
  const int month = order == DateOrder::month_first ? first : second;
  const int day = is_year_first ? third : order == DateOrder::day_first ? first : second;
  const std::chrono::year_month_day date = std::chrono::year(year < 100 ? 2000 + year : year) / month / day;
  if (month <= 12 && day <= 31 && date.ok()) {
    node.value = Date(date);
  } else {
    const char* const read_as = is_year_first ? "year" : order == DateOrder::day_first ? "day" : "month";
    node.value = InputNode::Other{in_quotes(node.cell) + ", which is no date with the " + read_as + " first"};
  }
  return true;
}

}  // namespace pathfold
