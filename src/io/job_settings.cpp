#include "io/job_settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>
#include <vector>

#include "core/errors.hpp"
#include "input/nearest_name.hpp"
#include "input/text.hpp"
#include "input/toml.hpp"

namespace pathfold {
namespace {

struct KeyPart {
  std::string name;
  bool is_index = false;  // written in brackets
};

InputNode* member_named(InputNode& node, std::string_view key) {
  auto* members = node.as<InputNode::Table>();
  if (members == nullptr) return nullptr;
  const auto found = std::ranges::find(*members, key, &InputNode::Member::key);
  return found == members->end() ? nullptr : &found->node;
}

std::string id_of_item(InputNode& item) {
  const InputNode* id = member_named(item, "id");
  if (id == nullptr) return "";
  return id->as<std::string>() != nullptr ? *id->as<std::string>() : describe(*id);
}

class Setting {
 public:
  explicit Setting(std::string_view text)
      : rest_(text), source_(std::make_shared<const std::string>("--set " + for_message(text))) {}

  void apply(InputNode& root) {
    const std::vector<KeyPart> parts = take_key();
    InputNode value = take_value();
    if (parts.size() > 2 && parts[0].name == "asset") require_asset(root, parts[1].name);
    InputNode* node = &root;
    for (std::span<const KeyPart> left = parts; !left.empty();) {
      auto* items = node->as<InputNode::List>();
      // trade.strike
      const bool skips_item = items != nullptr && left.size() == 1 && !left[0].is_index && items->size() == 1 &&
                              items->front().as<InputNode::Table>() != nullptr &&
                              value.as<InputNode::Table>() == nullptr;
      node = skips_item ? &items->front() : items != nullptr ? &item(*items, left[0]) : &member(*node, left[0]);
      if (!skips_item) left = left.subspan(1);
    }
    *node = std::move(value);
  }

 private:
  [[noreturn]] void fail(std::string message) const { throw InputError({.file = *source_}, std::move(message)); }
  [[noreturn]] void fail_on_form() const {
    fail("expected KEY=VALUE, such as simulation.paths=1e6 or trade[1].strike=105");
  }

  bool take(char mark) {
    rest_ = trimmed(rest_);
    const bool found = rest_.starts_with(mark);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  std::string take_until(std::string_view marks) {
    const std::size_t end = rest_.find_first_of(marks);
    const std::string_view name = trimmed(rest_.substr(0, end));
    if (end == std::string_view::npos || name.empty()) fail_on_form();
    rest_.remove_prefix(end);
    return std::string(name);
  }

  std::string take_enclosed(char closer) {
    std::string name = take_until({&closer, 1});
    take(closer);
    return name;
  }

  std::vector<KeyPart> take_key() {
    constexpr std::size_t kMostParts = 16;
    std::vector<KeyPart> parts;
    do {
      parts.push_back({take('"') ? take_enclosed('"') : take('\'') ? take_enclosed('\'') : take_until(".[=")});
      while (take('[')) parts.push_back({take_enclosed(']'), true});
    } while (take('.'));
    if (!take('=') || trimmed(rest_).empty() || parts.size() > kMostParts) fail_on_form();
    return parts;
  }

  void claim(InputNode& node) const {
    node.source = source_;
    node.line = node.column = 0;
    if (auto* items = node.as<InputNode::List>()) {
      for (InputNode& inner : *items) claim(inner);
    } else if (auto* members = node.as<InputNode::Table>()) {
      for (InputNode::Member& inner : *members) claim(inner.node);
    }
  }

  InputNode take_value() const {
    const std::string text(trimmed(rest_));
    InputNode value{.value = text};
    // A list, a table or a quoted text must parse; in a bare word, # starts no comment.
    const bool is_bare = text.find_first_of("[{\"'") != 0;
    try {
      InputNode parsed = parse_toml("value = " + text);
      const bool is_whole =
          parsed.as<InputNode::Table>()->size() == 1 && !(is_bare && text.find('#') != std::string::npos);
      if (is_whole) value = std::move(*member_named(parsed, "value"));
    } catch (const InputError& error) {
      const std::string& reason = error.problems().front().message;
      if (!is_bare)
        fail(reason.substr(0, reason.find('\n')) + "; the shell drops quotes unless the whole setting is in '...'");
    }
    claim(value);
    return value;
  }

  // A misspelt name would otherwise make a second asset, and fault every trade that names none.
  void require_asset(InputNode& root, const std::string& name) const {
    InputNode* assets = member_named(root, "asset");
    if (assets == nullptr || assets->as<InputNode::Table>() == nullptr || member_named(*assets, name) != nullptr)
      return;
    std::vector<std::string_view> known;
    for (const InputNode::Member& asset : *assets->as<InputNode::Table>()) known.push_back(asset.key);
    fail(fmt::format("unknown asset {}; {}", in_quotes(name), suggest_name(name, known)));
  }

  InputNode& member(InputNode& node, const KeyPart& part) const {
    auto* members = node.as<InputNode::Table>();
    if (members == nullptr || part.is_index) {
      fail(fmt::format("there is no {} inside {}; set the whole value instead", in_quotes(part.name), describe(node)));
    }
    if (InputNode* found = member_named(node, part.name)) return *found;
    return members->emplace_back(InputNode::Member{part.name, {.source = source_}}).node;
  }

  InputNode& item(InputNode::List& items, const KeyPart& part) const {
    std::vector<std::string> ids;
    for (InputNode& one : items) {
      std::string id = id_of_item(one);
      if (!part.is_index && id == part.name) return one;
      if (!id.empty()) ids.push_back(std::move(id));
    }
    std::size_t position = 0;
    const char* end = part.name.data() + part.name.size();
    const bool is_number = std::from_chars(part.name.data(), end, position).ptr == end;
    if (is_number && position >= 1 && position <= items.size()) return items[position - 1];
    if (is_number || part.is_index || ids.empty()) {
      fail(fmt::format("there is no item {}; expected a position from 1 to {}", for_message(part.name), items.size()));
    }
    const std::vector<std::string_view> known(ids.begin(), ids.end());
    fail(fmt::format("no trade has the id {}; {}", in_quotes(part.name), suggest_name(part.name, known)));
  }

  std::string_view rest_;
  std::shared_ptr<const std::string> source_;
};

}  // namespace

void apply_setting(InputNode& root, const std::string& setting) { Setting(setting).apply(root); }

}  // namespace pathfold
