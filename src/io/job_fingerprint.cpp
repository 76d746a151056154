#include "io/job_fingerprint.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "input/toml.hpp"
#include "io/job_settings.hpp"

namespace pathfold {
namespace {

void pack_node(std::string& bytes, const InputNode& node) {
  pack_into(bytes, node.value.index());
  if (const auto* table = node.as<InputNode::Table>()) {
    pack_into(bytes, table->size());
    for (const auto& [key, member] : *table) {
      pack_into(bytes, key);
      pack_node(bytes, member);
    }
  } else if (const auto* list = node.as<InputNode::List>()) {
    pack_into(bytes, list->size());
    for (const InputNode& item : *list) pack_node(bytes, item);
  } else if (const auto* whole = node.as<i64>()) {
    pack_into(bytes, *whole);
  } else if (const auto* number = node.as<double>()) {
    pack_into(bytes, *number);
  } else if (const auto* text = node.as<std::string>()) {
    pack_into(bytes, *text);
  } else {
    pack_into(bytes, describe(node));
  }
}

InputNode values_of(const JobInput& input) {
  InputNode root = parse_toml(input.text);
  for (const std::string& setting : input.settings) apply_setting(root, setting);
  return root;
}

bool is_study(const std::string& table) { return table == "scenarios" || table == "distribution"; }

std::string study_paths(const JobInput& input) {
  InputNode root = values_of(input);
  std::string bytes;
  for (const auto& [name, table] : *root.as<InputNode::Table>()) {
    if (!is_study(name)) continue;
    for (const auto& [key, member] : *table.as<InputNode::Table>()) {
      if (key != "paths") continue;
      pack_into(bytes, name);
      pack_node(bytes, member);
    }
  }
  return bytes;
}

}  // namespace

bool have_same_study_paths(const JobInput& one, const JobInput& other) {
  return (one.text == other.text && one.settings == other.settings) || study_paths(one) == study_paths(other);
}

std::string job_fingerprint(const JobInput& input) {
  InputNode root = values_of(input);
  for (auto& [name, table] : *root.as<InputNode::Table>()) {
    if (name != "simulation" && !is_study(name)) continue;
    auto& members = *table.as<InputNode::Table>();
    std::erase_if(members, [](const InputNode::Member& member) {
      return member.key == "paths" || member.key == "target_error" || member.key == "checkpoint_seconds";
    });
    // Elsewhere order may matter, as it does for assets.
    if (name == "simulation") std::ranges::sort(members, {}, &InputNode::Member::key);
  }
  std::string bytes;
  pack_node(bytes, root);
  for (const auto& [name, content] : input.files) bytes += pack(name, digest(content));
  return digest(bytes);
}

}  // namespace pathfold
