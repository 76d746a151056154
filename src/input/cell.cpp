#include "input/cell.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "input/csv.hpp"
#include "input/text.hpp"
#include "input/toml.hpp"

namespace pathfold {
namespace {

bool is_enclosed(std::string_view text, char open, char close) {
  return text.size() >= 2 && text.front() == open && text.back() == close;
}

bool read_cell_scalar(InputNode& node, const Notation& notation) {
  return read_cell_number(node, notation) || read_cell_date(node, notation.date_order);
}

bool read_cell_list(InputNode& node, const Notation& notation) {
  const bool has_brackets = is_enclosed(node.cell, '[', ']');
  const bool splits_at_commas = notation.decimal != DecimalMark::comma || node.cell.find(", ") != std::string::npos;
  InputNode::List items;
  for (const std::string_view item : cell_items(node.cell, splits_at_commas)) {
    InputNode& added = items.emplace_back(InputNode{.cell = item});
    if (read_cell_scalar(added, notation)) continue;
    if (!has_brackets) return false;
    added.value = std::string(item);
  }
  if (items.empty() && !has_brackets) return false;
  node.value = std::move(items);
  return true;
}

// Its places would count from the start of the cell.
void forget_places(InputNode& node) {
  node = {.value = std::move(node.value)};
  if (auto* list = node.as<InputNode::List>()) std::ranges::for_each(*list, forget_places);
  if (auto* table = node.as<InputNode::Table>()) std::ranges::for_each(*table, forget_places, &InputNode::Member::node);
}

void read_cell_table(InputNode& node) {
  try {
    InputNode root = parse_toml("cell = " + std::string(node.cell));
    forget_places(root);
    node.value = std::move(root.as<InputNode::Table>()->front().node.value);
  } catch (const InputError& error) {
    node.value = InputNode::Other{in_quotes(node.cell) + ", which is no TOML table: " + error.problems()[0].message};
  }
}

}  // namespace

NotationClues& NotationClues::operator+=(const NotationClues& other) {
  points += other.points;
  commas += other.commas;
  days_first += other.days_first;
  months_first += other.months_first;
  return *this;
}

Notation NotationClues::notation(char delimiter) const {
  Notation found{.is_decimal_certain = (points > 0) != (commas > 0)};
  if (found.is_decimal_certain) {
    found.decimal = points > 0 ? DecimalMark::point : DecimalMark::comma;
    // Where commas separate the cells, "99,98" is as likely a list.
    found.is_decimal_certain = points > 0 || delimiter != ',';
  } else if (delimiter == ',') {
    found.decimal = DecimalMark::point;
  }
  if ((days_first > 0) != (months_first > 0))
    found.date_order = days_first > 0 ? DateOrder::day_first : DateOrder::month_first;
  return found;
}

InputNode read_cell(std::string_view cell, const Notation& notation) {
  InputNode node{.cell = cell};
  const bool may_be_more_than_text = cell.front() == '[' || std::ranges::any_of(cell, is_digit);
  if (cell.front() == '{') {
    read_cell_table(node);
  } else if (!may_be_more_than_text || !(read_cell_scalar(node, notation) || read_cell_list(node, notation))) {
    node.value = std::string(cell);
  }
  return node;
}

std::vector<std::string_view> cell_items(std::string_view cell, bool splits_at_commas) {
  if (is_enclosed(cell, '[', ']')) cell = cell.substr(1, cell.size() - 2);
  std::string_view separators = "|;\n";
  if (cell.find_first_of(separators) == std::string_view::npos)
    separators = splits_at_commas && cell.find(',') != std::string_view::npos ? "," : " ";
  std::vector<std::string_view> items;
  // A blank item within the list is kept, to be refused; one after a last separator is not.
  while (!(cell = trimmed_cell(cell)).empty()) {
    const std::size_t end = std::min(cell.find_first_of(separators), cell.size());
    const std::string_view item = trimmed_cell(cell.substr(0, end));
    const bool is_quoted = is_enclosed(item, '"', '"') || is_enclosed(item, '\'', '\'');
    items.push_back(is_quoted ? item.substr(1, item.size() - 2) : item);
    cell.remove_prefix(std::min(end + 1, cell.size()));
  }
  return items;
}

std::optional<bool> cell_flag(std::string_view cell) {
  const std::string word = lower_case(cell);
  if (word == "true" || word == "yes" || word == "y" || word == "1") return true;
  if (word == "false" || word == "no" || word == "n" || word == "0") return false;
  return std::nullopt;
}

}  // namespace pathfold
