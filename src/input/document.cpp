#include "input/document.hpp"

#include <algorithm>
#include <utility>

#include "input/reading.hpp"

namespace pathfold {

TableState& Reading::open(const InputNode& node, std::string name) {
  TableState& table = tables.emplace_back(
      TableState{.reading = this, .node = &node, .name = std::move(name), .keys = decltype(TableState::keys)(&arena)});
  if (const auto* members = node.as<InputNode::Table>()) {
    for (const InputNode::Member& member : *members) table.keys[member.key].node = &member.node;
  }
  return table;
}

Document::Document(InputNode root, Clock clock, FileReader read_file)
    : reading_(std::make_unique_for_overwrite<Reading>()) {
  reading_->root = std::move(root);
  reading_->own_clock = std::move(clock);
  reading_->read_file = std::move(read_file);
  require(reading_->root.as<InputNode::Table>() != nullptr, "a document is a table");
  reading_->open(reading_->root, "");
}

Document::~Document() = default;

Fields Document::fields() { return Fields(reading_->tables.front()); }

void Document::set_clock(Clock clock) { reading_->own_clock = std::move(clock); }

void Document::borrow_clock(const Clock& clock) { reading_->clock = &clock; }

std::vector<std::string> Document::asked_keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, state] : reading_->tables.front().keys) {
    if (state.is_known) keys.push_back(key);
  }
  return keys;
}

void Document::excuse_dates() { reading_->excuses_dates = true; }

std::vector<Problem> Document::problems() const {
  std::vector<RecordedProblem> recorded = reading_->problems;
  std::ranges::stable_sort(recorded, {}, [](const RecordedProblem& one) { return std::pair(one.line, one.column); });
  std::vector<Problem> problems;
  for (RecordedProblem& one : recorded) {
    if (!one.is_withdrawn && (problems.empty() || problems.back() != one.problem))
      problems.push_back(std::move(one.problem));
  }
  return problems;
}

}  // namespace pathfold
