// A tree of values that know where they were written, whatever the format that they came from.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/portable.hpp"
#include "market/calendar.hpp"

namespace pathfold {

struct InputNode {
  struct Member;
  using List = std::vector<InputNode>;
  using Table = std::vector<Member>;  // in the order of the file
  // What the format has but no key accepts, such as a time of day.
  struct Other {
    std::string description;
  };

  std::variant<Table, List, bool, i64, double, std::string, Date, Other> value;
  std::shared_ptr<const std::string> source;  // a file's name, or a setting
  int line = 0;
  int column = 0;
  // For text: the lines of its source, so that a message can point inside it.
  std::shared_ptr<const std::vector<std::string>> source_lines;
  // For a cell of a book, which has no type of its own: its text, as a key may want a name or a list of one.
  std::string_view cell;
  bool may_be_list = false;  // 100,102 was read as one number

  template <class T>
  const T* as() const {
    return std::get_if<T>(&value);
  }
  template <class T>
  T* as() {
    return std::get_if<T>(&value);
  }
};

struct InputNode::Member {
  std::string key;
  InputNode node;
};

// Integers are numbers too.
std::optional<double> as_number(const InputNode& node);

// For messages: `-0.2`, `the text "20%"`, `a list of 3`.
std::string describe(const InputNode& node);

}  // namespace pathfold
