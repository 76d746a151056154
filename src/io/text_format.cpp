#include "io/text_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/errors.hpp"
#include "core/threads.hpp"

namespace pathfold {
namespace {

// One long id must not widen every row of a book.
constexpr std::size_t kWidestColumn = 48;

// In terminal cells, which fmt measures when it pads.
std::size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  return 2 * text.size() - fmt::formatted_size("{:<{}}", text, text.size());
}

int leading_place(double number) { return static_cast<int>(std::floor(std::log10(std::abs(number)))); }

}  // namespace

std::string grouped(u64 count) { return fmt::to_string(fmt::group_digits(count)); }

std::string counted(u64 count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string duration_text(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.{}f} s", seconds, seconds < 0.9995 ? 3 : 1);
  if (seconds >= 48 * 3600) return fmt::format("{:.0f} days", seconds / (24 * 3600));
  const long whole = std::lround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

void append_each(std::string& text, std::size_t count, const std::function<void(std::size_t, std::string&)>& add) {
  constexpr std::size_t kItemsInPart = 2048;
  constexpr std::size_t kRoomForAnEnding = 1 << 20;
  std::vector<std::string> parts((count + kItemsInPart - 1) / kItemsInPart);
  for_each_task(parts.size(), default_thread_count(), [&](std::size_t part) {
    std::string own;
    for (std::size_t i = part * kItemsInPart; i < std::min(count, (part + 1) * kItemsInPart); ++i) add(i, own);
    parts[part] = std::move(own);
  });
  std::size_t size = text.size() + kRoomForAnEnding;
  for (const std::string& part : parts) size += part.size();
  text.reserve(size);
  for (std::string& part : parts) text += std::string(std::move(part));
}

Rounding::Rounding(double value, double std_error, Precision precision) : std_error_(std_error) {
  const bool has_size = value != 0 && std::isfinite(value);
  // With no sampling error the arithmetic sets the limit. One path has an unknown error, and gets a few digits.
  const int most_digits = std::isnan(std_error) ? 4 : precision == Precision::single ? 7 : 12;
  if (has_size) place_ = leading_place(value) - most_digits + 1;
  if (std_error > 0 && std::isfinite(std_error)) {
    const int error_place = leading_place(std_error * (100 / 99.5)) - 1;  // 0.0996 rounds to 0.10
    place_ = has_size ? std::max(place_, error_place) : error_place;
  }
}

std::string Rounding::operator()(double number) const {
  if (!std::isfinite(number)) return "n/a";
  const double unit = std::pow(10.0, std::max(place_, -307));
  const double rounded = std::round(number / unit) * unit + 0.0;  // adding 0 drops the sign of -0
  // An error below the last digit is still shown, since a zero would claim too much.
  if (rounded == 0 && number == std_error_) return number == 0 ? "0" : fmt::format("{:.0e}", number);
  if (std_error_ == 0) return fmt::format("{:.12g}", rounded);
  const int leading = rounded == 0 ? place_ : leading_place(rounded);
  if (leading < -7 || leading > 14) return fmt::format("{:.{}e}", rounded, std::max(leading - place_, 0));
  return fmt::format("{:.{}f}", rounded, std::max(-place_, 0));
}

TextTable::TextTable(const std::vector<Column>& columns) : widths_(columns.size()) {
  std::vector<std::string> titles;
  for (const Column& column : columns) {
    aligns_.push_back(column.align);
    titles.push_back(column.title);
  }
  add_row(titles);
}

void TextTable::add_row(const std::vector<std::string>& cells) {
  require(cells.size() == aligns_.size(), "a row does not fit its table");
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells_.push_back(printable(cells[i]));
    widths_[i] = std::max(widths_[i], std::min(display_width(cells_.back()), kWidestColumn));
  }
}

std::string TextTable::text() const {
  std::string text;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    const std::size_t column = i % aligns_.size();
    const std::size_t padding = widths_[column] - std::min(widths_[column], display_width(cells_[i]));
    const bool is_right = aligns_[column] == Align::right;
    text.append(is_right ? padding : 0, ' ').append(cells_[i]).append(is_right ? 2 : padding + 2, ' ');
    if (column + 1 == aligns_.size()) {
      text.erase(text.find_last_not_of(' ') + 1);
      text += '\n';
    }
  }
  return text;
}

}  // namespace pathfold
