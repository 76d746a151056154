// Numbers as spreadsheets show them: 0,2 and 20% and 1,234.50 and (100) and $5.
#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <string>

#include "input/cell.hpp"
#include "input/csv.hpp"
#include "input/text.hpp"

namespace pathfold {
namespace {

constexpr std::array<std::string_view, 4> kCurrencySigns{"$", "\u20AC", "\u00A3", "\u00A5"};
constexpr std::array<std::string_view, 3> kMinusSigns{"-", "\u2212", "\u2013"};
constexpr std::array<std::string_view, 7> kGroupMarks{",", ".", " ", "'", "\u00A0", "\u202F", "\u2019"};

// The mark that the text started with, or nothing.
std::string_view take_mark(std::string_view& text, std::span<const std::string_view> marks) {
  const auto mark = std::ranges::find_if(marks, [&](std::string_view one) { return text.starts_with(one); });
  if (mark == marks.end()) return {};
  text.remove_prefix(mark->size());
  return *mark;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<double> whole_text_as_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// A number without its signs and units.
struct Numeral {
  std::string_view body;
  bool is_negative = false;
  bool is_percent = false;
};

Numeral bare_numeral(std::string_view text) {
  Numeral numeral;
  if (text.empty() || (is_digit(text.front()) && is_digit(text.back()))) return {text};
  // Accountants put a negative number in parentheses, with the currency inside or outside them, or its sign last.
  const bool has_currency = !take_mark(text, kCurrencySigns).empty();
  text = trimmed_cell(text);
  if (text.starts_with('(') && text.ends_with(')')) {
    numeral.is_negative = true;
    text = text.substr(1, text.size() - 2);
  } else if (text.ends_with('-')) {
    numeral.is_negative = true;
    text.remove_suffix(1);
  } else if (text.starts_with('+')) {
    text.remove_prefix(1);
  } else {
    numeral.is_negative = !take_mark(text, kMinusSigns).empty();
  }
  if (!has_currency) take_mark(text, kCurrencySigns);
  numeral.is_percent = text.ends_with('%');
  if (numeral.is_percent) text.remove_suffix(1);
  for (const std::string_view sign : kCurrencySigns) {
    if (text.ends_with(sign)) text.remove_suffix(sign.size());
  }
  if (text.ends_with("\u202F")) text.remove_suffix(3);
  numeral.body = trimmed_cell(text);
  return numeral;
}

struct ReadNumber {
  double value = 0;
  bool has_decimal_mark = false;
  std::string_view group_mark;
};

std::optional<ReadNumber> read_with_decimal(const Numeral& numeral, char decimal) {
  std::string_view text = numeral.body;
  if (text.empty() || (!is_digit(text.front()) && text.front() != decimal)) return std::nullopt;
  ReadNumber read;
  std::string plain(take_digits(text));
  const bool may_have_groups = !plain.empty() && plain.size() <= 3 && plain.front() != '0';
  std::size_t last_group = 3;
  while (may_have_groups && !text.starts_with(decimal)) {
    const std::string_view mark = take_mark(text, kGroupMarks);
    if (mark.empty()) break;
    const std::string_view group = take_digits(text);
    // India writes 1,00,000.
    const bool fits = group.size() == 3 || (group.size() == 2 && mark == ",");
    if (!fits || (!read.group_mark.empty() && mark != read.group_mark)) return std::nullopt;
    read.group_mark = mark;
    last_group = group.size();
    plain += group;
  }
  if (last_group != 3) return std::nullopt;
  read.has_decimal_mark = text.starts_with(decimal);
  if (read.has_decimal_mark) {
    text.remove_prefix(1);
    plain.append(".").append(take_digits(text));
  }
  const bool may_have_exponent = read.group_mark.empty() && (text.starts_with('e') || text.starts_with('E'));
  if (!text.empty() && !may_have_exponent) return std::nullopt;
  // Moving the point, unlike dividing, gives 20.1% the bits of 0.201.
  const bool moves_point = numeral.is_percent && text.empty();
  const std::optional<double> value = whole_text_as_number(plain.append(moves_point ? "e-2" : text));
  if (!value) return std::nullopt;
  read.value = (numeral.is_negative ? -*value : *value) / (numeral.is_percent && !moves_point ? 100 : 1);
  return read;
}

}  // namespace

void NotationClues::note_number(std::string_view cell) {
  if (std::ranges::none_of(cell, [](char c) { return c == '.' || c == ','; })) return;
  const Numeral numeral = bare_numeral(cell);
  const bool fits_point = read_with_decimal(numeral, '.').has_value();
  if (fits_point != read_with_decimal(numeral, ',').has_value()) ++(fits_point ? points : commas);
}

bool read_cell_number(InputNode& node, const Notation& notation) {
  if (notation.decimal == DecimalMark::point && !node.cell.empty() && is_digit(node.cell.front())) {
    if (const std::optional<double> plain = whole_text_as_number(node.cell)) {
      node.value = *plain;
      return true;
    }
  }
  const Numeral numeral = bare_numeral(node.cell);
  const bool prefers_comma = notation.decimal == DecimalMark::comma;
  const std::optional<ReadNumber> preferred = read_with_decimal(numeral, prefers_comma ? ',' : '.');
  const bool is_settled = preferred && notation.is_decimal_certain;
  const auto other = is_settled ? std::nullopt : read_with_decimal(numeral, prefers_comma ? '.' : ',');
  if (!preferred && !other) return false;

  const bool is_known = notation.decimal != DecimalMark::unknown;
  if (!preferred && is_known) {
    node.value = InputNode::Other{in_quotes(node.cell) + ", but the book's decimal mark is a " +
                                  (prefers_comma ? "comma" : "point") +
                                  "; use one mark throughout, and | between the items of a list"};
  } else if (preferred && other && preferred->value != other->value && !(is_known && preferred->has_decimal_mark)) {
    node.value = InputNode::Other{in_quotes(node.cell) + R"(, which is ambiguous, as its mark may be a decimal or a )" +
                                  R"(thousands separator; set decimal = "point" or "comma" under [book])"};
  } else {
    const ReadNumber& read = preferred ? *preferred : *other;
    node.value = read.value;
    node.may_be_list = read.group_mark == "," || read.group_mark == " " ||
                       (prefers_comma && read.has_decimal_mark && !notation.is_decimal_certain);
  }
  return true;
}

}  // namespace pathfold
