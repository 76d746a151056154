#include "input/node.hpp"

#include <fmt/core.h>

#include "input/text.hpp"

namespace pathfold {

std::optional<double> as_number(const InputNode& node) {
  if (const auto* whole = node.as<i64>()) return static_cast<double>(*whole);
  if (const auto* number = node.as<double>()) return *number;
  return std::nullopt;
}

std::string describe(const InputNode& node) {
  if (!node.cell.empty() && node.as<InputNode::Other>() == nullptr) return in_quotes(node.cell);
  if (const auto* list = node.as<InputNode::List>())
    return list->empty() ? "an empty list" : fmt::format("a list of {}", list->size());
  if (const auto* flag = node.as<bool>()) return *flag ? "true" : "false";
  if (const auto* whole = node.as<i64>()) return std::to_string(*whole);
  if (const auto* number = node.as<double>()) return fmt::format("{}", *number);
  if (const auto* text = node.as<std::string>()) return "the text " + in_quotes(*text);
  if (const auto* date = node.as<Date>()) return "the date " + iso_text(*date);
  if (const auto* other = node.as<InputNode::Other>()) return other->description;
  return "a table";
}

}  // namespace pathfold
