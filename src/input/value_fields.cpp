// The getters for numbers, text and lists of them.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "input/cell.hpp"
#include "input/fields.hpp"
#include "input/nearest_name.hpp"
#include "input/node.hpp"
#include "input/text.hpp"

namespace pathfold {
namespace {

std::string describe_range(Range range) {
  const bool has_lowest = std::isfinite(range.lowest);
  if (!std::isfinite(range.highest)) {
    if (!has_lowest) return "a finite number";
    return fmt::format("a number {} {}", range.excludes_lowest ? "above" : "of at least", range.lowest);
  }
  if (!has_lowest) return fmt::format("a number of at most {}", range.highest);
  if (range.excludes_lowest) return fmt::format("a number above {} and at most {}", range.lowest, range.highest);
  return fmt::format("a number from {} to {}", range.lowest, range.highest);
}

bool range_holds(Range range, double value) {
  return std::isfinite(value) && value <= range.highest + range.rounding &&
         (range.excludes_lowest ? value > range.lowest : value >= range.lowest - range.rounding);
}

double stand_in_within(Range range) {
  for (const double value : {0.5, 1.0, range.highest, range.lowest}) {
    if (range_holds(range, value)) return value;
  }
  return range.lowest + 1;
}

// The likely slip behind a refused number.
std::string_view number_hint(const InputNode& node, Range range) {
  if (const auto* text = node.as<std::string>()) {
    if (!node.cell.empty()) return "";
    if (text->ends_with('%')) return "; write 20% as 0.2";
    const bool is_numeral = !text->empty() && text->find_first_not_of("0123456789+-.e ") == std::string::npos;
    return is_numeral ? "; leave out the quotes" : "";
  }
  const double value = as_number(node).value_or(0);
  return value > range.highest && range.highest <= 10 && range_holds(range, value / 100) ? "; write 20% as 0.2" : "";
}

}  // namespace

bool Fields::each_item(std::string_view key, const InputNode* list, std::string_view expected,
                       const std::function<bool(const InputNode&)>& read) {
  if (list == nullptr) return false;
  const auto* items = list->as<InputNode::List>();
  if (list->may_be_list) {
    record(key, list,
           fmt::format("{} may be one number or several; expected | between items, and no thousands separator",
                       in_quotes(list->cell)));
    return false;
  }
  if (items == nullptr && !list->cell.empty()) return read(*list);
  if (items == nullptr) {
    refuse(key, *list, expected);
    return false;
  }
  // Beyond this the whole list is wrong in one way, and more lines would only hide the other problems.
  constexpr int kMostBadItems = 10;
  int bad_items = 0;
  for (const InputNode& item : *items) {
    if (!read(item) && ++bad_items == kMostBadItems) break;
  }
  return bad_items == 0;
}

std::optional<double> Fields::number_in(std::string_view key, const InputNode& node, Range range) {
  const std::optional<double> value = as_number(node);
  if (value && range_holds(range, *value)) return value;
  record(key, &node,
         fmt::format("expected {}, found {}{}", describe_range(range), describe(node), number_hint(node, range)));
  return std::nullopt;
}

double Fields::number(std::string_view key, Range range) {
  const InputNode* found = node(key);
  if (found == nullptr) needed(key, describe_range(range));
  const std::optional<double> value = found != nullptr ? number_in(key, *found, range) : std::nullopt;
  return value ? *value : stand_in_within(range);
}

double Fields::number(std::string_view key, Range range, double fallback) {
  return has(key) ? number_in(key, *node(key), range).value_or(fallback) : fallback;
}

u64 Fields::whole(std::string_view key, u64 lowest, u64 highest) {
  const auto expected = [&] { return fmt::format("a whole number from {} to {}", lowest, highest); };
  const InputNode* found = has(key) ? node(key) : needed(key, expected());
  if (found == nullptr) return lowest;
  const double value = as_number(*found).value_or(-1);
  if (value >= 0 && value <= static_cast<double>(highest) && value == std::floor(value)) {
    // An integer just above 2^53 rounds down as a double.
    const u64 count = found->as<i64>() != nullptr ? static_cast<u64>(*found->as<i64>()) : static_cast<u64>(value);
    if (count >= lowest && count <= highest) return count;
  }
  refuse(key, *found, expected());
  return lowest;
}

u64 Fields::whole(std::string_view key, u64 lowest, u64 highest, u64 fallback) {
  return has(key) ? whole(key, lowest, highest) : fallback;
}

std::vector<double> Fields::numbers_in(std::string_view key, const InputNode* list, Range range) {
  std::vector<double> values;
  const bool all_good = each_item(key, list, "a list of numbers", [&](const InputNode& item) {
    const std::optional<double> value = number_in(key, item, range);
    if (value) values.push_back(*value);
    return value.has_value();
  });
  if (!all_good) values.clear();
  return values;
}

std::vector<double> Fields::numbers(std::string_view key, Range range) {
  return numbers_in(key, needed(key, "a list of numbers"), range);
}

std::vector<double> Fields::numbers_per_time(std::string_view key, Range range, std::size_t count) {
  std::vector<double> values = numbers(key, range);
  if (is_good("times") && is_good(key) && values.size() != count)
    refuse(key, *node(key), fmt::format("a list of {}, one for each time", count));
  return values;
}

std::vector<std::vector<double>> Fields::matrix(std::string_view key, Range range) {
  constexpr std::string_view kExpected = "a list of rows, such as [[1, 0.5], [0.5, 1]]";
  std::vector<std::vector<double>> rows;
  const bool all_good = each_item(key, needed(key, kExpected), kExpected, [&](const InputNode& item) {
    std::vector<double> row = numbers_in(key, &item, range);
    const auto* written = item.as<InputNode::List>();
    if (written == nullptr || written->size() != row.size()) return false;
    if (!rows.empty() && row.size() != rows.front().size()) {
      refuse(key, item, fmt::format("a row of {} numbers, like the first", rows.front().size()));
      return false;
    }
    rows.push_back(std::move(row));
    return true;
  });
  if (!all_good) rows.clear();
  return rows;
}

bool Fields::flag(std::string_view key, bool fallback) {
  if (!has(key)) return fallback;
  if (const auto* value = node(key)->as<bool>()) return *value;
  if (const std::optional<bool> value = cell_flag(node(key)->cell)) return *value;
  refuse(key, *node(key), "true or false");
  return fallback;
}

std::string Fields::text(std::string_view key) {
  if (const InputNode* found = node(key)) {
    if (const auto* value = found->as<std::string>()) return *value;
    if (!found->cell.empty()) return std::string(found->cell);
  }
  if (const InputNode* found = needed(key, "text in quotes")) refuse(key, *found, "text in quotes");
  return "";
}

std::vector<std::string> Fields::texts(std::string_view key) {
  constexpr std::string_view kExpected = R"(a list of texts, such as ["A", "B"])";
  std::vector<std::string> values;
  if (has(key) && !node(key)->cell.empty()) {
    for (const std::string_view item : cell_items(node(key)->cell)) values.emplace_back(item);
    return values;
  }
  const bool all_good = each_item(key, needed(key, kExpected), kExpected, [&](const InputNode& item) {
    const auto* value = item.as<std::string>();
    value != nullptr ? values.push_back(*value) : refuse(key, item, "text in quotes");
    return value != nullptr;
  });
  if (!all_good) values.clear();
  return values;
}

std::size_t Fields::choice_index(std::string_view key, const std::vector<std::string_view>& choices) {
  require(!choices.empty(), "there is something to choose");
  if (!is_text(key)) {
    if (const InputNode* found = needed(key, list_names(choices))) refuse(key, *found, list_names(choices));
    return 0;
  }
  const std::string chosen = text(key);
  auto match = std::ranges::find(choices, chosen);
  // "Call" and "call " can mean only one thing.
  if (match == choices.end()) match = std::ranges::find(choices, as_key(chosen), as_key);
  if (match != choices.end()) return match - choices.begin();
  record(key, node(key), fmt::format("unknown value {}; {}", in_quotes(chosen), suggest_name(chosen, choices)));
  return 0;
}

std::string Fields::choice(std::string_view key, const std::vector<std::string_view>& choices) {
  return std::string(choices[choice_index(key, choices)]);
}

std::string Fields::choice(std::string_view key, const std::vector<std::string_view>& choices,
                           std::string_view fallback) {
  return has(key) ? choice(key, choices) : std::string(fallback);
}

}  // namespace pathfold
