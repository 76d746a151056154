#include "input/toml.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "input/text.hpp"
#include "input/toml_hints.hpp"

namespace pathfold {
namespace {

Date date_from_toml(const toml::date& date) { return std::chrono::year(date.year) / date.month / date.day; }

struct TomlSource {
  std::shared_ptr<const std::string> name;
  std::shared_ptr<const std::vector<std::string>> lines;
};

// As the parser numbers them.
std::vector<std::string> toml_lines(std::string_view text) {
  std::vector<std::string> lines(1);
  for (const char letter : without_byte_order_mark(text))
    letter == '\n' ? void(lines.emplace_back()) : lines.back().push_back(letter);
  return lines;
}

InputNode node_from_toml(const toml::node& parsed, const TomlSource& source) {
  const toml::source_position start = parsed.source().begin;
  InputNode node{.source = source.name, .line = static_cast<int>(start.line), .column = static_cast<int>(start.column)};
  if (const toml::table* table = parsed.as_table()) {
    InputNode::Table members;
    for (const auto& [key, value] : *table) members.push_back({std::string(key.str()), node_from_toml(value, source)});
    std::ranges::stable_sort(
        members, {}, [](const InputNode::Member& member) { return std::pair(member.node.line, member.node.column); });
    node.value = std::move(members);
  } else if (const toml::array* array = parsed.as_array()) {
    InputNode::List items;
    items.reserve(array->size());
    for (const toml::node& item : *array) items.push_back(node_from_toml(item, source));
    node.value = std::move(items);
  } else if (const auto* flag = parsed.as_boolean()) {
    node.value = flag->get();
  } else if (const auto* whole = parsed.as_integer()) {
    node.value = i64{whole->get()};
  } else if (const auto* number = parsed.as_floating_point()) {
    node.value = number->get();
  } else if (const auto* text = parsed.as_string()) {
    node.value = text->get();
    node.source_lines = source.lines;
  } else if (const auto* date = parsed.as_date()) {
    node.value = date_from_toml(date->get());
  } else if (const auto* stamp = parsed.as_date_time(); stamp != nullptr && stamp->get().time == toml::time{}) {
    // Spreadsheets and data frames write dates as midnight.
    node.value = date_from_toml(stamp->get().date);
  } else {
    node.value = InputNode::Other{"a time of day"};
  }
  return node;
}

// The parser limits nested values but not a.b.c..., and recurses once for each part. Such a key is the only thing in a
// job with a long run of dots and no comma, equals sign or line end between them.
void refuse_deep_keys(std::string_view text, const std::string& source) {
  constexpr int kMostDots = 1000;
  int line = 1;
  int dots = 0;
  bool in_comment = false;
  for (const char mark : text) {
    if (mark == '\n') ++line;
    in_comment = mark == '#' || (in_comment && mark != '\n');
    if (in_comment || mark == '\n' || mark == ',' || mark == '=') dots = 0;
    if (mark == '.' && ++dots > kMostDots) throw InputError({source, line}, "expected a key of at most 1000 parts");
  }
}

}  // namespace

InputNode parse_toml(std::string_view text, const std::string& source) {
  refuse_deep_keys(text, source);
  try {
    InputNode root =
        node_from_toml(toml::parse(text), {std::make_shared<const std::string>(source),
                                           std::make_shared<const std::vector<std::string>>(toml_lines(text))});
    root.line = root.column = 0;
    return root;
  } catch (const toml::parse_error& error) {
    const toml::source_position start = error.source().begin;
    const Place place{source, static_cast<int>(start.line), static_cast<int>(start.column)};
    throw InputError(place, explain_toml_error(text, place.line, place.column, error.description()));
  }
}

}  // namespace pathfold
