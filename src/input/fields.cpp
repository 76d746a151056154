// The keys of a table, and their problems.
#include "input/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "input/nearest_name.hpp"
#include "input/reading.hpp"
#include "input/text.hpp"

namespace pathfold {
namespace {

template <class T>
bool holds(const InputNode* node) {
  return node != nullptr && node->as<T>() != nullptr;
}

}  // namespace

KeyState& Fields::ask(std::string_view key) {
  auto found = table_->keys.lower_bound(key);
  if (found == table_->keys.end() || found->first != key) found = table_->keys.emplace_hint(found, key, KeyState{});
  found->second.is_known = true;
  return found->second;
}

const InputNode* Fields::node(std::string_view key) { return ask(key).node; }

bool Fields::has(std::string_view key) { return node(key) != nullptr; }
bool Fields::is_text(std::string_view key) { return holds<std::string>(node(key)); }
bool Fields::is_list(std::string_view key) { return holds<InputNode::List>(node(key)); }
bool Fields::is_table(std::string_view key) { return holds<InputNode::Table>(node(key)); }

bool Fields::is_good(std::string_view key) const {
  const auto found = table_->keys.find(key);
  return found != table_->keys.end() && found->second.node != nullptr && !found->second.has_problem;
}

bool Fields::is_good() const { return !table_->is_stand_in && !table_->has_problem; }

std::vector<std::string> Fields::keys() const {
  std::vector<std::string> names;
  if (table_->is_stand_in) return names;
  for (const InputNode::Member& member : *table_->node->as<InputNode::Table>()) names.push_back(member.key);
  return names;
}

const Clock& Fields::clock() const { return *table_->reading->clock; }

Place Fields::place(std::string_view key) const {
  const auto found = table_->keys.find(key);
  return place(key, found == table_->keys.end() ? nullptr : found->second.node);
}

Place Fields::place(std::string_view key, const InputNode* at) const {
  const InputNode& where = at != nullptr ? *at : *table_->node;
  const std::string_view dot = table_->name.empty() || key.empty() ? "" : ".";
  return {where.source ? *where.source : "", where.line, where.column,
          fmt::format("{}{}{}", table_->name, dot, for_message(key))};
}

void Fields::mark(std::string_view key) {
  if (!key.empty()) table_->keys[std::string(key)].has_problem = true;
  for (TableState* table = table_; table != nullptr; table = table->parent) {
    table->has_problem = true;
    if (table->key_in_parent != nullptr) table->key_in_parent->has_problem = true;
  }
}

void Fields::discard(std::string_view key) {
  ask(key).is_stand_in = true;
  mark(key);
}

void Fields::problem(Problem problem) {
  if (table_->is_stand_in) return;
  mark("");
  // A problem in another file, such as a script, is listed where its table stands.
  const Place own = place("", nullptr);
  const bool is_in_main_file = problem.place.file == own.file || problem.place.line == 0;
  const Place order = is_in_main_file ? problem.place : own;
  table_->reading->problems.push_back({std::move(problem), order.line, order.column});
}

void Fields::problem(std::string_view key, std::string message) {
  if (!key.empty() && ask(key).is_stand_in) return;
  mark(key);
  problem({place(key), std::move(message)});
}

void Fields::record(std::string_view key, const InputNode* at, std::string message) {
  discard(key);
  problem({place(key, at), std::move(message)});
}

void Fields::refuse(std::string_view key, const InputNode& found, std::string_view expected) {
  record(key, &found, fmt::format("expected {}, found {}", expected, describe(found)));
}

const InputNode* Fields::needed(std::string_view key, std::string_view expected) {
  KeyState& state = ask(key);
  if (state.node == nullptr && !state.is_stand_in) {
    if (!table_->is_stand_in) state.missing_problem = table_->reading->problems.size();
    record(key, nullptr, fmt::format("missing; expected {}", expected));
  }
  return state.node;
}

Fields Fields::open(std::string_view key, const InputNode& node, std::string name) {
  KeyState& state = ask(key);
  TableState& inner = table_->reading->open(node, std::move(name));
  inner.parent = table_;
  inner.key_in_parent = &state;
  state.tables.push_back(&inner);
  return Fields(inner);
}

Fields Fields::table(std::string_view key) {
  const InputNode* found = needed(key, "a table");
  if (found != nullptr && is_table(key)) {
    const std::vector<TableState*>& opened = ask(key).tables;
    return opened.empty() ? open(key, *found, place(key).key) : Fields(*opened.front());
  }
  if (found != nullptr) refuse(key, *found, "a table");
  return Fields(table_->reading->tables.emplace_back(
      TableState{.reading = table_->reading, .node = table_->node, .name = place(key).key, .is_stand_in = true}));
}

std::vector<Fields> Fields::tables(std::string_view key) {
  const std::string expected = fmt::format("a list of tables, each under [[{}]]", place(key).key);
  const std::vector<TableState*>& opened = ask(key).tables;
  if (opened.empty()) {
    std::size_t count = 0;
    each_item(key, needed(key, expected), expected, [&](const InputNode& item) {
      const std::string name = fmt::format("{}[{}]", place(key).key, ++count);
      const bool fits = item.as<InputNode::Table>() != nullptr;
      fits ? void(open(key, item, name)) : refuse(key, item, "a table");
      return fits;
    });
  }
  std::vector<Fields> inner;
  inner.reserve(opened.size());
  for (TableState* table : opened) inner.emplace_back(*table);
  return inner;
}

void Fields::refuse_unknown_keys() { refuse_keys(false); }
void Fields::refuse_misspelt_keys() { refuse_keys(true); }

void Fields::refuse_keys(bool misspelt_only) {
  if (std::ranges::all_of(table_->keys, [](const auto& entry) { return entry.second.is_known; })) return;
  std::vector<std::string_view> known;
  std::vector<std::string_view> missing;
  std::vector<std::string_view> unknown;
  for (const auto& [key, state] : table_->keys) {
    (state.is_known ? known : unknown).push_back(key);
    if (state.missing_problem) missing.push_back(key);
  }
  std::ranges::sort(known);
  for (const std::string_view key : unknown) {
    // The header of a book has only known keys.
    if (const InputNode* found = node(key); !found->cell.empty()) {
      if (misspelt_only) continue;
      record(key, found,
             fmt::format("does not apply to this type of trade, found {}; expected a blank cell, or the column in "
                         "ignore_columns under [book]",
                         in_quotes(found->cell)));
      continue;
    }
    const auto meant = nearest_name(key, misspelt_only ? missing : known);
    if (misspelt_only && !meant) continue;
    // One slip is one problem, not an unknown key and a missing one.
    if (const auto echo = meant ? ask(*meant).missing_problem : std::nullopt)
      table_->reading->problems[*echo].is_withdrawn = true;
    record(key, node(key), "unknown key; " + suggest_name(key, misspelt_only ? missing : known));
  }
}

std::optional<std::string> Fields::file_text(std::string_view key) {
  const std::string name = text(key);
  if (!is_good(key)) return std::nullopt;
  try {
    if (!table_->reading->read_file) throw RunError("this input cannot name files");
    return table_->reading->read_file(name);
  } catch (const RunError& error) {
    record(key, node(key), for_message(error.what()));
    return std::nullopt;
  }
}

}  // namespace pathfold
