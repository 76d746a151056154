// From the text of a spreadsheet's cell to a value.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "input/node.hpp"

namespace pathfold {

enum class DecimalMark { unknown, point, comma };
enum class DateOrder { unknown, day_first, month_first, year_first };

// How a file writes what countries write differently.
struct Notation {
  DecimalMark decimal = DecimalMark::unknown;
  bool is_decimal_certain = false;  // if not, 1,234 is never read as a thousand
  DateOrder date_order = DateOrder::unknown;
};

// Counts the cells that can be read in only one way.
struct NotationClues {
  u64 points = 0;
  u64 commas = 0;
  u64 days_first = 0;
  u64 months_first = 0;

  void note_number(std::string_view cell);
  void note_date(std::string_view cell);
  NotationClues& operator+=(const NotationClues& other);
  // A convention holds if some cell shows it and none contradicts it.
  Notation notation(char delimiter) const;
};

// A number, date, list, table in TOML's braces, or else text. An ambiguous cell is InputNode::Other, which says what
// resolves it. The node refers to `cell`, which is trimmed and not blank.
InputNode read_cell(std::string_view cell, const Notation& notation);

// These two return false, and leave the node alone, if its cell is no such thing.
bool read_cell_number(InputNode& node, const Notation& notation);
bool read_cell_date(InputNode& node, DateOrder order);

// The items of a list, with or without brackets: separated by | ; or line breaks, or else commas, or else spaces.
std::vector<std::string_view> cell_items(std::string_view cell, bool splits_at_commas = true);

std::optional<bool> cell_flag(std::string_view cell);

}  // namespace pathfold
