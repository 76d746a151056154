#include "input/nearest_name.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "input/text.hpp"

namespace pathfold {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

std::optional<std::string_view> nearest_name(std::string_view name, std::span<const std::string_view> known) {
  // Longer names are told apart by their start, which bounds the work.
  constexpr std::size_t kComparedLength = 64;
  const std::string typed = lower_case(name.substr(0, kComparedLength));
  std::optional<std::string_view> nearest;
  std::size_t fewest = std::string::npos;
  for (const std::string_view candidate : known) {
    const std::string meant = lower_case(candidate.substr(0, kComparedLength));
    const std::size_t edits = edit_distance(typed, meant);
    const bool is_start =
        std::min(typed.size(), meant.size()) >= 3 && (typed.starts_with(meant) || meant.starts_with(typed));
    const bool is_near = edits <= (std::max(typed.size(), meant.size()) + 1) / 3 || is_start;
    if (is_near && edits < fewest) {
      nearest = candidate;
      fewest = edits;
    }
  }
  return nearest;
}

std::string suggest_name(std::string_view name, std::span<const std::string_view> known) {
  if (const auto nearest = nearest_name(name, known)) return fmt::format("did you mean {}?", in_quotes(*nearest));
  return known.empty() ? "none is expected here" : "expected " + list_names(known);
}

std::string list_names(std::span<const std::string_view> names) {
  constexpr std::size_t kMostListed = 24;
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i == kMostListed) return fmt::format("{} or one of {} more", text, names.size() - i);
    text += (i == 0 ? "" : i + 1 == names.size() ? " or " : ", ") + in_quotes(names[i]);
  }
  return text;
}

}  // namespace pathfold
